"""The layer of learned plane waves."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from .._core import Error
from .._plane_waves import PlaneWaves
from . import _engine
from ._checks import PRECISIONS, Array, Data, require_axes, require_count, require_points, to_numpy
from ._derivatives import Analytic
from ._equation import Equation
from ._optimizer import reset_optimizer_state
from ._state import resize_for_loading

Device = torch.device | str | None

# The origin moves to the centre of the points if that is this many domain widths from zero. There,
# a small change of a wavevector would cause a large change of phase.
MAX_CENTRE_OFFSET = 2.0


@dataclass(frozen=True)
class Adaptation:
    """The result of `adapt`. A wave whose phase changed by over π counts as born and pruned."""

    n_waves: int
    born: int
    pruned: int


class FourierLayer(Analytic):
    """Learned waves exp(i k·x): (..., in_features) to all real parts, then all imaginary parts.

    The layer has `max_waves` slots, and its output always has 2·max_waves columns. Pruning makes a
    slot inactive, with zero columns, and a new wave fills an inactive slot, so shapes never change.

    Parameters
    ----------
    n_waves
        The initial number of active waves, which are random.
    wavenumber
        None: free wavevectors. A number: k·k = wavenumber², and only directions are learned.
    evanescent
        Learn an imaginary part of each wavevector too. It starts at zero.
    scale
        The standard deviation of free wavevectors at the start, and the unit of their parameters.
    max_waves
        None: `n_waves`, so a wave can be added only after another is pruned.
    """

    decay: nn.Parameter | None
    live: Tensor
    peak: Tensor  # The log of each wave's divisor, which keeps evanescent waves finite.
    origin: Tensor
    scale: Tensor
    saved_wavenumber: Tensor

    def __init__(
        self,
        in_features: int,
        n_waves: int,
        wavenumber: float | None = None,
        evanescent: bool = False,
        scale: float = 1.0,
        *,
        max_waves: int | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        require_count("in_features", in_features)
        require_count("n_waves", n_waves, 1 if max_waves is None else 0)
        slots = n_waves if max_waves is None else max_waves
        require_count("max_waves", slots, max(n_waves, 1))
        self.in_features = int(in_features)
        self.wavenumber = (
            None if wavenumber is None else _require_positive("wavenumber", wavenumber)
        )
        if (dtype or torch.get_default_dtype()) not in PRECISIONS:
            raise Error(f"dtype must be torch.float32 or torch.float64, not {dtype}")
        self.weight = nn.Parameter(torch.empty(slots, in_features, device=device, dtype=dtype))
        decay = nn.Parameter(torch.empty_like(self.weight)) if evanescent else None
        self.register_parameter("decay", decay)
        self.register_buffer("live", torch.arange(slots, device=device) < n_waves)
        self.register_buffer("peak", self.weight.new_zeros(slots))
        self.register_buffer("origin", self.weight.new_zeros(in_features))
        self.register_buffer("scale", self.weight.new_tensor(_require_positive("scale", scale)))
        self.register_buffer("saved_wavenumber", self.weight.new_tensor(self.wavenumber or 0.0))
        self.reset_parameters()

    @classmethod
    def from_data(
        cls,
        x: Data,
        y: Data,
        wavenumber: float | None = None,
        n_waves: int | None = None,
        evanescent: bool | None = None,
        *,
        weight: Data | None = None,
        max_waves: int | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
        **options: Any,
    ) -> Self:
        """Return a layer of the waves that `PlaneWaves` finds, with the device and dtype of x.

        x is (..., dim); y is (...) or (..., q), real or complex. `options` go to `PlaneWaves`.
        """
        samples = _engine.as_samples(x, y, weight)
        wavenumber_value = (
            None if wavenumber is None else _require_positive("wavenumber", wavenumber)
        )
        _engine.check_options(options)
        model = PlaneWaves(
            wavenumber_value, n_waves, evanescent, diffuse=False, max_waves=max_waves, **options
        )
        new_vectors = model.fit(*samples).wavevectors_
        if len(new_vectors) == 0 and max_waves is None:
            raise Error("the data have no significant wave; set n_waves, or max_waves to add later")
        if isinstance(x, Tensor):
            device = x.device if device is None else device
            dtype = dtype or (x.dtype if x.is_floating_point() else None)
        new_vectors = new_vectors.astype(complex) if evanescent else new_vectors
        return cls.from_wavevectors(
            new_vectors,
            wavenumber_value,
            points=samples[0],
            max_waves=max_waves,
            device=device,
            dtype=dtype,
        )

    @classmethod
    def from_wavevectors(
        cls,
        wavevectors: Data,
        wavenumber: float | None = None,
        *,
        points: Data | None = None,
        max_waves: int | None = None,
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> Self:
        """Return a layer of these waves, (waves, dim); it is evanescent if they are complex.

        `points`, (n, dim), show where it will be used, and set its origin and its scale.
        """
        vectors = to_numpy(wavevectors)
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            raise Error(f"wavevectors must be finite, of shape (waves, dim); got {vectors.shape}")
        if wavenumber is not None and not vectors.real.any(axis=1).all():
            raise Error(
                "with a wavenumber, each wavevector needs a real part to give its direction"
            )
        if isinstance(wavevectors, Tensor):
            device = wavevectors.device if device is None else device
            dtype = dtype or wavevectors.real.dtype
        count, dim = vectors.shape
        domain = np.zeros((1, dim)) if points is None else to_numpy(points)
        if domain.ndim != 2 or domain.shape[1] != dim:
            raise Error(f"points must have the shape (n, {dim}), not {domain.shape}")
        centre, half_width = (domain.max(0) + domain.min(0)) / 2, np.ptp(domain, axis=0).max() / 2
        # A power of two, so that wavevectors are stored exactly.
        scale = 2.0 ** -round(math.log2(half_width)) if half_width > 0 else 1.0
        evanescent = np.iscomplexobj(vectors)
        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            layer = cls(dim, count, wavenumber, evanescent, scale, max_waves=max_waves, dtype=dtype)
        if np.abs(centre).max() > MAX_CENTRE_OFFSET * 2 * half_width:
            layer.origin.copy_(torch.from_numpy(centre))
        layer._set_active_waves(np.arange(count), vectors, domain)
        return layer.to(torch.get_default_device() if device is None else device)

    @property
    def n_waves(self) -> int:
        """The number of active waves."""
        return int(self.live.sum())

    @property
    def max_waves(self) -> int:
        return len(self.weight)

    @property
    def out_features(self) -> int:
        return 2 * self.max_waves

    @property
    def evanescent(self) -> bool:
        return self.decay is not None

    @property
    def wavevectors(self) -> Tensor:
        """(n_waves, in_features), in radians per unit of x; complex if evanescent."""
        real, imag = self._compute_wavevector_parts()
        return (real if imag is None else torch.complex(real, imag))[self.live]

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight)
        with torch.no_grad():
            self.peak.zero_()
            if self.wavenumber is not None:
                self.weight.div_(self.weight.norm(dim=1, keepdim=True))
            if self.decay is not None:
                self.decay.zero_()

    def forward(self, x: Tensor) -> Tensor:
        require_points(x, self.in_features, "the layer", self.weight)
        real, imag = self._compute_wavevector_parts()
        live = self.live.to(x.dtype)
        # Half precision is too coarse for phases.
        with torch.autocast(x.device.type, enabled=False):
            offset = x - self.origin
            if imag is not None:
                phase = offset @ real.T
                log_scales = torch.where(self.live, -self.peak, -math.inf)
                magnitude = nn.functional.linear(offset, imag * -live[:, None], log_scales).exp()
                return torch.cat([magnitude * phase.cos(), magnitude * phase.sin()], -1)
            # cos(φ) = sin(φ + π/2), and an inactive slot is sin(0), so one matrix product and one
            # sine give all the features.
            frequencies = (real * live[:, None]).repeat(2, 1)
            shifts = nn.functional.pad(math.pi / 2 * live, (0, len(live)))
            return nn.functional.linear(offset, frequencies, shifts).sin()

    def derivative(self, x: Tensor, *axes: int) -> Tensor:
        """Return the features, differentiated once along each of these axes of x."""
        require_axes(x, axes)
        real, imag = self._compute_wavevector_parts()
        imag = torch.zeros_like(real) if imag is None else imag
        a, b = torch.ones_like(self.peak), torch.zeros_like(self.peak)
        for axis in axes:  # a + ib is multiplied by ik.
            a, b = -a * imag[:, axis] - b * real[:, axis], a * real[:, axis] - b * imag[:, axis]
        return self._multiply_features(x, a, b)

    def laplacian(self, x: Tensor) -> Tensor:
        """Return the Laplacian of each feature."""
        if self.wavenumber is not None:
            return -(self.wavenumber**2) * self.forward(x)
        real, imag = self._compute_wavevector_parts()
        imag = torch.zeros_like(real) if imag is None else imag
        return self._multiply_features(x, (imag**2 - real**2).sum(1), -2 * (real * imag).sum(1))

    def adapt(
        self,
        x: Data,
        y: Data,
        optimizer: Optimizer | None = None,
        *,
        weight: Data | None = None,
        births: bool = True,
        prune: bool = True,
        readers: nn.Linear | Iterable[nn.Linear] = (),
        **options: Any,
    ) -> Adaptation:
        """Let the C++ engine move, add and prune waves, to fit y at x. Call it between steps.

        Without `prune`, the active waves are also not moved. `readers` are linear layers whose
        input begins with this layer's output: they get zero weights for each new wave, so
        adding it does not change their output. `options` go to `PlaneWaves`.
        """
        samples = _engine.as_samples(x, y, weight)
        waves = self._make_engine_model(samples[0], options)
        new_vectors = _engine.adapt_to_samples(samples, waves, births, prune, self.max_waves)
        return self._assign_slots(
            new_vectors, samples[0], np.isrealobj(samples[1]), optimizer, readers
        )

    def adapt_to_equations(
        self,
        equations: Equation | Sequence[Equation],
        optimizer: Optimizer | None = None,
        *,
        births: bool = True,
        prune: bool = True,
        readers: nn.Linear | Iterable[nn.Linear] = (),
        **options: Any,
    ) -> Adaptation:
        """As `adapt`, for a sum of waves that is to satisfy these. Free waves need a `band`."""
        rows = _engine.as_rows(equations)
        waves = self._make_engine_model(rows[0], options)
        new_vectors = _engine.adapt_to_rows(rows, waves, births, prune, self.max_waves)
        return self._assign_slots(
            new_vectors, rows[0], _engine.are_rows_real(rows), optimizer, readers
        )

    def extra_repr(self) -> str:
        return (
            f"in_features={self.in_features}, max_waves={self.max_waves}, "
            f"wavenumber={self.wavenumber}, evanescent={self.evanescent}"
        )

    def _compute_wavevector_parts(self) -> tuple[Tensor, Tensor | None]:
        """Return the real and imaginary parts of the wavevector in every slot."""
        if self.wavenumber is None:
            return self.scale * self.weight, None if self.decay is None else self.scale * self.decay
        direction = self.weight / torch.linalg.vector_norm(self.weight, dim=1, keepdim=True)
        if self.decay is None:
            return self.wavenumber * direction, None
        # d·d = 1 holds if the two parts are orthogonal and their squares differ by one.
        transverse = self.decay - (self.decay * direction).sum(1, keepdim=True) * direction
        cosh = (1 + transverse.square().sum(1, keepdim=True)).sqrt()
        return self.wavenumber * cosh * direction, self.wavenumber * transverse

    def _multiply_features(self, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
        """Return the features of each wave times a + ib."""
        real, imag = self.forward(x).chunk(2, -1)
        return torch.cat([a * real - b * imag, a * imag + b * real], -1)

    def _make_engine_model(self, points: Array, options: dict[str, Any]) -> PlaneWaves:
        if points.shape[1] != self.in_features:
            raise Error(f"x must be (..., {self.in_features}), not (..., {points.shape[1]})")
        return PlaneWaves(
            self.wavenumber,
            evanescent=None if self.evanescent else False,
            start=self._get_active_wavevectors() if self.n_waves else None,
            **_engine.check_options(options),
        )

    def _get_active_wavevectors(self) -> Array:
        return to_numpy(self.wavevectors).astype(complex if self.evanescent else float)

    @torch.no_grad()
    def _set_active_waves(self, slots: Array, vectors: Array, points: Array) -> None:
        """Store these waves in these slots, and deactivate all other slots."""
        index = torch.as_tensor(slots, device=self.weight.device)
        unit = self.wavenumber or float(self.scale)
        self.weight[index] = self.weight.new_tensor(vectors.real / unit)
        if self.decay is not None:
            self.decay[index] = self.weight.new_tensor(vectors.imag / unit)
            growth = (to_numpy(self.origin) - points) @ vectors.imag.T
            self.peak[index] = self.weight.new_tensor(growth.max(0))
        self.live.zero_()
        self.live[index] = True

    @torch.no_grad()
    def _assign_slots(
        self,
        new_vectors: Array,
        points: Array,
        is_real: bool,
        optimizer: Optimizer | None,
        readers: nn.Linear | Iterable[nn.Linear],
    ) -> Adaptation:
        """Put each wave in the slot of its matching old wave, or else in an inactive slot."""
        linears = [readers] if isinstance(readers, nn.Linear) else list(readers)
        if any(not isinstance(r, nn.Linear) or r.in_features < self.out_features for r in linears):
            raise Error(f"readers must be nn.Linear, with at least {self.out_features} inputs")
        if optimizer is not None and not isinstance(optimizer, Optimizer):
            raise Error(f"optimizer must be from torch.optim, not {type(optimizer).__name__}")
        new_vectors = new_vectors.reshape(-1, self.in_features)
        old, live = self._get_active_wavevectors(), to_numpy(self.live)
        matches, new_vectors = _engine.match_waves(old, new_vectors, mirrored=is_real)
        is_matched = matches >= 0
        slots = np.empty(len(new_vectors), int)
        slots[is_matched] = np.flatnonzero(live)[matches[is_matched]]
        slots[~is_matched] = np.flatnonzero(~live)[: np.sum(~is_matched)]
        # A match whose phase differs by more than π anywhere in the domain counts as a new wave.
        phase_change = (points - points.mean(0)) @ (
            new_vectors[is_matched] - old[matches[is_matched]]
        ).T
        is_added = ~is_matched
        is_added[is_matched] = np.abs(phase_change).max(0) > np.pi
        self._set_active_waves(slots, new_vectors, points)

        is_new = torch.zeros_like(self.live)
        is_new[torch.as_tensor(slots[is_added], device=is_new.device)] = True
        changes: list[tuple[Tensor, Tensor]] = [(p, is_new[:, None]) for p in self.parameters()]
        for reader in linears:
            columns = nn.functional.pad(is_new.repeat(2), (0, reader.in_features - 2 * len(is_new)))
            reader.weight.masked_fill_(columns, 0.0)
            changes.append((reader.weight, columns))
        for parameter, flags in changes:
            parameter.grad = None
            if optimizer is not None:
                reset_optimizer_state(optimizer, parameter, flags)
        return Adaptation(len(new_vectors), int(is_added.sum()), len(old) - int(np.sum(~is_added)))

    def _load_from_state_dict(
        self, state_dict: Any, prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        saved = float(state_dict.get(prefix + "saved_wavenumber", self.wavenumber or 0.0))
        if not math.isclose(saved, self.wavenumber or 0.0, rel_tol=torch.finfo(torch.float32).eps):
            raise Error(f"the saved layer has wavenumber={saved or None}, not {self.wavenumber}")
        # `from_data` chooses the number of slots, so the saved number may differ.
        if state_dict.get(prefix + "weight", self.weight).shape[1:] == self.weight.shape[1:]:
            resize_for_loading(self, ["weight", "decay", "live", "peak"], state_dict, prefix)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)


def _require_positive(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise Error(f"{name} must be one positive, finite number, not {value!r}")
    return number
