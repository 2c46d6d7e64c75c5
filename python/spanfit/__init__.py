"""Find the few plane waves that make up a sampled field, or a basis for a family of functions."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from . import _runtime  # noqa: F401  Must be imported before the compiled module.
from ._core import Error, __version__
from ._dataset import Dataset, FunctionDataset, Samples, read_functions, read_samples
from ._domain import BoundaryPoints, Box, Disk, Exterior, Polygon
from ._encoder import FunctionEncoder, RecursiveEncoder
from ._estimator import NotFittedError, Summary
from ._helmholtz import HelmholtzSolution, ToleranceWarning, solve_helmholtz, solve_pde
from ._linear import gram_spectrum, ridge_solve
from ._load import load
from ._on_grids import OperatorOnGrids
from ._operator import Operator
from ._output import format_json, write_grid
from ._plane_waves import PlaneWaves
from ._problem import Dirichlet, Impedance, Material, Neumann, PlaneWave, PointSource
from ._problem_file import ProblemFile, read_problem
from ._separable import SeparableFit, fit_separable

__all__ = [
    "BoundaryPoints",
    "Box",
    "Dataset",
    "Dirichlet",
    "Disk",
    "Error",
    "Exterior",
    "FunctionDataset",
    "FunctionEncoder",
    "HelmholtzSolution",
    "Impedance",
    "Material",
    "Neumann",
    "NotFittedError",
    "Operator",
    "OperatorOnGrids",
    "PlaneWave",
    "PlaneWaves",
    "PointSource",
    "Polygon",
    "ProblemFile",
    "RecursiveEncoder",
    "Samples",
    "SeparableFit",
    "Summary",
    "ToleranceWarning",
    "__version__",
    "fit_separable",
    "format_json",
    "gram_spectrum",
    "load",
    "read_functions",
    "read_problem",
    "read_samples",
    "ridge_solve",
    "solve_helmholtz",
    "solve_pde",
    "write_grid",
]


if not TYPE_CHECKING:  # A type checker would accept every misspelt name.

    def __getattr__(name: str) -> ModuleType:
        """PyTorch is optional, and slow to import, so `spanfit.torch` is imported lazily."""
        if name != "torch":
            raise AttributeError(f"module 'spanfit' has no attribute {name!r}")
        return import_module(".torch", __name__)
