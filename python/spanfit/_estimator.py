"""scikit-learn's conventions, without depending on it."""

import inspect
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._core import Error


class NotFittedError(Error, AttributeError):
    """A model was used before `fit`."""


class Summary(dict[str, Any]):
    """Diagnostics of a fit. Each entry is also an attribute: `summary.stop_reason`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Estimator:
    """A model whose constructor stores each argument under its own name, without validating it."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments, for the next `fit`."""
        parameters = self.get_params()
        if unknown := sorted(params.keys() - parameters.keys()):
            raise Error(f"{unknown[0]} is not one of the parameters {', '.join(parameters)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params(deep=False).items()
            if repr(value) != repr(defaults[name].default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags  # Only scikit-learn calls this.

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True),
            regressor_tags=RegressorTags(),
        )


def compute_r2_score(
    values: NDArray[Any], predicted: NDArray[Any], weight: NDArray[Any] | None
) -> float:
    """Return R² over all columns, each about its own mean. NaN is missing; weight is a column."""
    if np.isinf(values).any():
        raise Error("the values to score against must be finite")
    present = ~np.isnan(values)
    weights = present * (1.0 if weight is None else weight)
    if not (np.all(weights >= 0) and 0 < weights.sum() < np.inf):
        raise Error("sample_weight must be finite, not negative, and not zero at every value")
    values = np.where(present, values, 0)
    totals = weights.sum(axis=0)
    mean = np.sum(weights * values, axis=0) / np.where(totals > 0, totals, 1)
    residual = np.sum(weights * np.abs(values - predicted) ** 2)
    variance = np.sum(weights * np.abs(values - mean) ** 2)
    return float(1 - residual / variance if variance > 0 else residual == 0)
