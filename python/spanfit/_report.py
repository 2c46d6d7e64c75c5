"""Plots of models, for an HTML page or a notebook."""

from dataclasses import dataclass, field
from os import PathLike, fspath

from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_matrix
from ._core import Error


@dataclass(frozen=True)
class Drawing:
    """A model's plots, which a notebook displays."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        _core.write_report(fspath(path), self.html)

    def _repr_html_(self) -> str:
        return self.html


def check_all_or_none(**data: object) -> bool:
    """Return whether all the arguments are set. Raise if only some are."""
    missing = [name for name, value in data.items() if value is None]
    if 0 < len(missing) < len(data):
        raise Error(f"{missing[0]} is missing: give all of {', '.join(data)}, or none")
    return not missing


def draw_samples(
    model: _core.PlaneWaveModel | _core.HelmholtzModel,
    x: ArrayLike | None,
    y: ArrayLike | None,
    threads: int | None,
) -> Drawing:
    samples = None
    if check_all_or_none(x=x, y=y):
        assert x is not None and y is not None
        samples = as_matrix("x", x, real=True), as_matrix("y", y)
    return Drawing(_core.draw_samples(model, threads or 0, samples))
