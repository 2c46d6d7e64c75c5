"""Learned waves combined with a small network."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from .._core import Error
from ._checks import require_count
from ._head import RidgeHead
from ._layer import Adaptation, FourierLayer

# PyTorch's default initialisation leaves the first layer almost linear for inputs of order one.
FIRST_LAYER_GAIN = 3.0


class Gaussian(nn.Module):
    """exp(-x²). It learns localised features, which waves fit poorly, in fewer steps than tanh."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.exp(-x.square())


class HybridField(nn.Module):
    """Waves plus a network, with one solved head over the features of both.

    `field(x, y)` solves the head and returns the fit; `field(x)` predicts.

    Parameters
    ----------
    waves
        The layer, whose device and dtype the network and head take.
    hidden
        Widths of the network's layers, which expect x of order one. Or any module from
        (..., dim) to (..., features).
    activation
        Makes the module that follows each of those layers.
    ridge
        The head's penalty.
    """

    def __init__(
        self,
        waves: FourierLayer,
        hidden: Sequence[int] | nn.Module = (16, 16),
        *,
        activation: Callable[[], nn.Module] = Gaussian,
        ridge: float = 0.0,
    ) -> None:
        super().__init__()
        if not isinstance(waves, FourierLayer):
            raise Error(f"waves must be a FourierLayer, not {type(waves).__name__}")
        self.waves = waves
        if not isinstance(hidden, nn.Module):
            if not isinstance(hidden, Sequence) or not hidden:
                raise Error(f"hidden must be a module, or one or more widths, not {hidden!r}")
            layers: list[nn.Module] = []
            for inputs, outputs in pairwise([waves.in_features, *hidden]):
                require_count("each width of hidden", outputs)
                layers += [nn.Linear(inputs, outputs, dtype=waves.weight.dtype), activation()]
            hidden = nn.Sequential(*layers)
            with torch.no_grad():
                next(hidden.parameters()).mul_(FIRST_LAYER_GAIN)
        self.network = hidden
        self.head = RidgeHead(ridge)
        self.to(waves.weight.device, waves.weight.dtype)

    def features(self, x: Tensor) -> Tensor:
        """Return the waves, the network's outputs, and a constant."""
        return torch.cat([self.waves(x), self.network(x), torch.ones_like(x[..., :1])], -1)

    def forward(self, x: Tensor, y: Tensor | None = None, weight: Tensor | None = None) -> Tensor:
        fit: Tensor = self.head(self.features(x), y, weight)
        return fit

    def parts(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the waves' part of the prediction, and the remainder."""
        features = self.features(x)
        is_wave = torch.arange(features.shape[-1], device=x.device) < self.waves.out_features
        return self.head(features * is_wave), self.head(features * ~is_wave)

    @torch.no_grad()
    def adapt(
        self,
        x: Tensor,
        y: Tensor,
        optimizer: Optimizer | None = None,
        *,
        weight: Tensor | None = None,
        **options: Any,
    ) -> Adaptation:
        """Adapt the waves to y minus the network's part, as `FourierLayer.adapt` does."""
        self(x, y, weight)
        adaptation = self.waves.adapt(x, y - self.parts(x)[1], optimizer, weight=weight, **options)
        self(x, y, weight)
        return adaptation
