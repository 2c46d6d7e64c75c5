"""Converts fitted models to modules."""

from typing import overload

import torch

from .. import _core
from .._core import Error
from .._encoder import FunctionEncoder
from .._plane_waves import PlaneWaves
from ._checks import PRECISIONS
from ._encoder_basis import EncoderBasis
from ._layer import Device
from ._wave_field import WaveField


@overload
def from_model(
    model: PlaneWaves, *, device: Device = None, dtype: torch.dtype = ...
) -> WaveField: ...
@overload
def from_model(
    model: FunctionEncoder, *, device: Device = None, dtype: torch.dtype = ...
) -> EncoderBasis: ...
def from_model(
    model: PlaneWaves | FunctionEncoder,
    *,
    device: Device = None,
    dtype: torch.dtype = torch.float64,
) -> WaveField | EncoderBasis:
    """Return a trainable copy, whose output is that of `predict` or, for an encoder, `basis`."""
    if not isinstance(model, PlaneWaves | FunctionEncoder):
        raise Error(f"model must be a PlaneWaves or a FunctionEncoder, not {type(model).__name__}")
    if dtype not in PRECISIONS:
        raise Error(f"dtype must be torch.float32 or torch.float64, not {dtype}")
    fields = _core.all_fields(model._get_fitted_model())
    module = (
        WaveField(fields, column_axis=model._column_axis)
        if isinstance(model, PlaneWaves)
        else EncoderBasis(fields, model._space.output_shape)
    )
    return module.to(torch.get_default_device() if device is None else device, dtype)
