"""Learned plane waves and solved coefficients, as PyTorch modules."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError(
        "spanfit.torch needs PyTorch: pip install 'spanfit[torch]'", name="torch"
    )

from ._convert import from_model
from ._derivatives import derivative, gradient, laplacian
from ._encoder_basis import EncoderBasis
from ._equation import Equation
from ._head import RidgeHead
from ._hybrid import HybridField
from ._layer import Adaptation, FourierLayer
from ._schedule import AdaptEvery
from ._solve import ridge_solve
from ._wave_field import WaveField

__all__ = [
    "AdaptEvery",
    "Adaptation",
    "EncoderBasis",
    "Equation",
    "FourierLayer",
    "HybridField",
    "RidgeHead",
    "WaveField",
    "derivative",
    "from_model",
    "gradient",
    "laplacian",
    "ridge_solve",
]
