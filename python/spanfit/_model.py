"""The methods that all models share: saving, reports and notebook display."""

from os import PathLike, fspath
from typing import Any, Generic, TypeVar

from . import _core
from ._estimator import NotFittedError
from ._report import Drawing

NativeModel = TypeVar(
    "NativeModel",
    _core.PlaneWaveModel,
    _core.EncoderModel,
    _core.OperatorModel,
    _core.HelmholtzModel,
)


class Model(Generic[NativeModel]):
    """A wrapper of a compiled model, which is absent before `fit`. Subclasses implement `draw`."""

    _model: NativeModel

    def draw(self) -> Drawing:
        """Return the model's plots. Subclasses take optional data to plot with them."""
        raise NotImplementedError

    def report(self, path: str | PathLike[str], *data: Any, **named_data: Any) -> None:
        """Write the plots of `draw`, which takes the same data, as one self-contained HTML page."""
        self.draw(*data, **named_data).save(path)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `spanfit.load`, the command and C++ read."""
        self._get_fitted_model().save(fspath(path))

    def _repr_html_(self) -> str | None:
        """Return the HTML for a notebook, or None before `fit`, so that it uses `repr`."""
        return self.draw().html if hasattr(self, "_model") else None

    def _get_fitted_model(self) -> NativeModel:
        if not hasattr(self, "_model"):
            raise NotFittedError(f"this {type(self).__name__} has not been fitted; call fit first")
        return self._model
