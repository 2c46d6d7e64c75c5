"""Adapts a layer at a fixed interval of training steps."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from .._core import Error
from ._checks import require_count
from ._equation import Equation
from ._hybrid import HybridField
from ._layer import Adaptation, FourierLayer


class AdaptEvery:
    """Calls `layer.adapt` at every `steps`-th `step`. `options` go to `adapt`."""

    def __init__(
        self,
        layer: FourierLayer | HybridField,
        steps: int,
        optimizer: Optimizer | None = None,
        **options: Any,
    ) -> None:
        require_count("steps", steps)
        self.layer, self.steps, self.optimizer, self.options = layer, steps, optimizer, options
        self.count = 0

    def step(self, x: Tensor, y: Tensor, weight: Tensor | None = None) -> Adaptation | None:
        """Call it after the optimiser's step. Returns None unless the layer was adapted."""
        if not self._count_step():
            return None
        return self.layer.adapt(x, y, self.optimizer, weight=weight, **self.options)

    def step_equations(self, equations: Equation | Sequence[Equation]) -> Adaptation | None:
        """The same, by `adapt_to_equations`."""
        if not isinstance(self.layer, FourierLayer):
            raise Error("only a FourierLayer adapts to equations")
        if not self._count_step():
            return None
        return self.layer.adapt_to_equations(equations, self.optimizer, **self.options)

    def state_dict(self) -> dict[str, int]:
        return {"count": self.count}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self.count = state["count"]

    def _count_step(self) -> bool:
        """Return whether to adapt at this step."""
        self.count += 1
        return self.count % self.steps == 0
