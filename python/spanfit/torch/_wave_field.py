"""A fitted sum of plane waves, as a module."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._checks import Array, require_points
from ._layer import FourierLayer

# If the fit constrained k·k to wavenumber², they differ by less than this fraction of |k|².
WAVENUMBER_TOLERANCE = 1e-14


class WaveField(nn.Module):
    """The module of a `PlaneWaves`, from `from_model`: (..., dim) to the output of `predict`.

    `waves` and `remainder` are each None, or have a `layer` and its `coef`, real parts and then
    imaginary ones. The remainder's wavevectors are frozen.
    """

    centre: Tensor
    stretches: Tensor  # Each wavenumber over the largest. The name is a state_dict key.

    def __init__(self, fields: dict[str, Any], *, column_axis: bool) -> None:
        super().__init__()
        self.is_real: bool = fields["is_real"]
        self.column_axis = column_axis
        wavenumbers = np.array(fields["wavenumber"] or [1.0])
        wavenumber = wavenumbers.max() if fields["wavenumber"] else None
        scales = wavenumbers / wavenumbers.max()
        scales = scales if np.any(scales < 1) else scales[:1]
        self.register_buffer("centre", torch.tensor(fields["centre"], dtype=torch.float64))
        self.register_buffer("stretches", torch.tensor(scales))
        self.waves, self.remainder = (
            _Sum(part, wavenumber, scales, np.array(fields["half_width"]))
            if part["wavevectors"].size
            else None
            for part in (fields, fields["remainder"])
        )
        if self.remainder is not None:
            self.remainder.layer.requires_grad_(False)
        # A constant does not solve the Helmholtz equation, so there it stays zero.
        self.intercept = nn.Parameter(
            torch.tensor(fields["intercept"], dtype=torch.float64),
            requires_grad=self.is_real and wavenumber is None,
        )

    def forward(self, x: Tensor) -> Tensor:
        require_points(x, len(self.centre), "the model", self.centre)
        # Scaling the points gives each column its own wavenumber.
        points = (x - self.centre).unsqueeze(-2) * self.stretches[:, None]
        real = self.intercept.expand(*x.shape[:-1], -1)
        imag = torch.zeros_like(real)
        for part in (self.waves, self.remainder):
            if part is not None:
                part_real, part_imag = part(points)
                real, imag = real + part_real, imag + part_imag
        field = real if self.is_real else torch.complex(real, imag)
        return field if self.column_axis else field.squeeze(-1)


class _Sum(nn.Module):
    def __init__(
        self, part: dict[str, Array], wavenumber: float | None, scales: Array, half_width: Array
    ) -> None:
        super().__init__()
        vectors = part["wavevectors"] / scales[0]
        if wavenumber is not None:  # On a line or plane in a larger space, |k| may be smaller.
            deviations = np.abs(np.sum(vectors**2, 1) - wavenumber**2) / np.sum(
                np.abs(vectors) ** 2, 1
            )
            wavenumber = wavenumber if np.all(deviations < WAVENUMBER_TOLERANCE) else None
        self.layer = FourierLayer.from_wavevectors(
            vectors if vectors.imag.any() else vectors.real,
            wavenumber,
            points=np.stack([-half_width, half_width]),
            device="cpu",
            dtype=torch.float64,
        )
        log_scales = np.abs(vectors.imag) @ half_width
        self.layer.peak.copy_(torch.from_numpy(log_scales))
        coef = part["local_coef"] * np.exp(np.outer(log_scales, 1 - scales))
        self.coef = nn.Parameter(torch.tensor(np.stack([coef.real, coef.imag])))

    def forward(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """From (..., 1 or columns, dim) to the two parts of the sum, (..., columns)."""
        features, (a, b) = self.layer(points), self.coef
        return (
            torch.einsum("...cf,fc->...c", features, torch.cat([a, -b])),
            torch.einsum("...cf,fc->...c", features, torch.cat([b, a])),
        )
