"""Loads a model file of any kind."""

from collections.abc import Callable
from os import PathLike, fspath
from typing import Any

from . import _core
from ._core import Error
from ._encoder import FunctionEncoder
from ._helmholtz import HelmholtzSolution
from ._operator import Operator
from ._plane_waves import plane_waves_from_model

_READERS: dict[str, Callable[[_core.ModelFile], Any]] = {
    "plane_waves": lambda file: plane_waves_from_model(_core.PlaneWaveModel.read(file)),
    "encoder": lambda file: FunctionEncoder._from_model(_core.EncoderModel.read(file)),
    "helmholtz": lambda file: HelmholtzSolution(_core.HelmholtzModel.read(file)),
    "operator": lambda file: Operator._from_model(_core.OperatorModel.read(file)),
}


def load(path: str | PathLike[str]) -> Any:
    """Read a model that Python, the command or C++ saved, as the class for its kind."""
    file = _core.read_model_file(fspath(path))
    if file.kind not in _READERS:
        raise Error(f"{path}: the model's kind '{file.kind}' is from a newer spanfit; upgrade")
    return _READERS[file.kind](file)
