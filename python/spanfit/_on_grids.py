"""An operator in the form that scikit-learn's cross-validation takes."""

import copy
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from ._estimator import Estimator, NotFittedError
from ._functions import FunctionsLike
from ._operator import Operator

_OPERATOR_PREFIX = "operator__"


@dataclass(eq=False, repr=False)
class OperatorOnGrids(Estimator):
    """An `Operator` with its two grids fixed, so that a row of the data is one pair of functions.

    The operator's parameters are `operator__n_basis` and so on. `operator_` is the fitted copy.
    With `verbose`, that copy writes its decision log to `sys.stderr`.
    """

    operator: Operator
    x_in: ArrayLike
    x_out: ArrayLike
    verbose: bool = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments, and with `deep` the operator's."""
        nested = self.operator.get_params() if deep else {}
        return super().get_params() | {
            _OPERATOR_PREFIX + name: value for name, value in nested.items()
        }

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments or the operator's, for the next `fit`."""
        nested = [name for name in params if name.startswith(_OPERATOR_PREFIX)]
        operator_params = {name.removeprefix(_OPERATOR_PREFIX): params.pop(name) for name in nested}
        super().set_params(**params).operator.set_params(**operator_params)
        return self

    def fit(self, inputs: FunctionsLike, outputs: FunctionsLike) -> Self:
        operator = copy.copy(self.operator)
        operator.verbose = operator.verbose or self.verbose
        self.operator_ = operator.fit(self.x_in, inputs, self.x_out, outputs)
        return self

    def predict(self, inputs: FunctionsLike) -> Any:
        return self._get_fitted_operator().predict(self.x_in, inputs, self.x_out)

    def score(self, inputs: FunctionsLike, outputs: FunctionsLike) -> float:
        return self._get_fitted_operator().score(self.x_in, inputs, self.x_out, outputs)

    def _get_fitted_operator(self) -> Operator:
        if not hasattr(self, "operator_"):
            raise NotFittedError("this OperatorOnGrids has not been fitted; call fit first")
        return self.operator_
