"""The TOML problem files of `spanfit solve`."""

import warnings
from os import PathLike, fsdecode
from typing import Any

from . import _core
from ._helmholtz import HelmholtzSolution, ToleranceWarning


class ProblemFile:
    """The result of `read_problem`.

    Attributes
    ----------
    dim, tol
        The dimension of the domain, and the file's tolerance.
    grid
        The file's [grid] table, as keyword arguments for `write_grid`.
    """

    def __init__(self, problem: _core.ProblemFile) -> None:
        fields = problem.get_fields()
        self._problem = problem
        self.dim: int = fields["dim"]
        self.tol: float = fields["tol"]
        self.grid: dict[str, Any] = {key: value for key, value in fields["grid"].items() if value}

    def solve(
        self, *, tol: float | None = None, threads: int | None = None, verbose: bool = False
    ) -> HelmholtzSolution:
        """Solve as `spanfit solve` does. A missed tolerance issues a `ToleranceWarning`.

        `tol` overrides the file's tolerance. `verbose` writes the decision log to `sys.stderr`.
        """
        tol = self.tol if tol is None else tol
        model = self._problem.solve({"tol": tol, "threads": threads, "verbose": bool(verbose)})
        if not model.converged:
            warnings.warn(model.describe_status(), ToleranceWarning, stacklevel=2)
        return HelmholtzSolution(model)

    def __repr__(self) -> str:
        return f"ProblemFile(dim={self.dim}, tol={self.tol}, grid={self.grid})"


def read_problem(path: str | PathLike[str]) -> ProblemFile:
    """Read a problem file. An `Error` names the file, the line and the key."""
    return ProblemFile(_core.read_problem(fsdecode(path)))
