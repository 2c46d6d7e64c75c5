"""Conditions, materials and incident waves, and their conversion for the library."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_numbers
from ._core import Error
from ._domain import Shape, as_points, as_real, as_vector, pack_shape

# A number, or a function of points (n, dim) that returns (n,).
NumberOrFunction = complex | Callable[..., ArrayLike]


@dataclass
class Dirichlet:
    """u = g. Here and in the other conditions g is a number, g(x) or g(x, normals)."""

    g: NumberOrFunction = 0.0


@dataclass
class Neumann:
    """∂ₙu = g, with n pointing out of the domain."""

    g: NumberOrFunction = 0.0


@dataclass
class Impedance:
    """∂ₙu − ikβu = g. With the defaults, a wave at normal incidence is absorbed."""

    g: NumberOrFunction = 0.0
    beta: complex = 1.0


Condition = Dirichlet | Neumann | Impedance
Boundary = Condition | Mapping[Any, Condition] | None


@dataclass
class Material:
    """A part of the domain with its own medium. u and ∂ₙu / density are continuous."""

    region: Shape
    wavenumber: float
    density: float = 1.0


@dataclass(eq=False)
class PlaneWave:
    """The incident wave amplitude · exp(ik direction·x)."""

    direction: ArrayLike
    amplitude: complex = 1.0


@dataclass(eq=False)
class PointSource:
    """The incident wave amplitude · H₀⁽¹⁾(k|x − position|)."""

    position: ArrayLike
    amplitude: complex = 1.0


Incident = PlaneWave | PointSource


def _as_complex(name: str, value: Any, expected: str = "one number") -> complex:
    if isinstance(value, int | float | complex):
        return complex(value)
    number = as_numbers(name, value)
    if number.ndim != 0:
        raise Error(f"{name} must be {expected}, not an array of the shape {number.shape}")
    return complex(number)


def _takes_normals(function: Callable[..., Any]) -> bool:
    # Fast path: inspect.signature would dominate the set-up time of a small problem.
    if isinstance(function, FunctionType) and not vars(function):
        return function.__code__.co_argcount - len(function.__defaults__ or ()) >= 2
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) >= 2


def pack_function(name: str, value: NumberOrFunction | None, *, on_boundary: bool = False) -> Any:
    """Return None for zero, any other number itself, or a wrapper that validates the results."""
    if value is None:
        return None
    if not callable(value):
        return _as_complex(name, value, "a number or a function of the points") or None
    function = value
    argument_count = 2 if on_boundary and _takes_normals(function) else 1

    def evaluate_and_validate(*arrays: NDArray[np.float64]) -> NDArray[np.complex128]:
        n = len(arrays[0])
        values = as_numbers(f"what {name} returns", function(*arrays[:argument_count]))
        if values.shape not in ((n,), (n, 1), ()):
            raise Error(
                f"{name} must return the shape ({n},) for points of the shape {arrays[0].shape}, "
                f"not {values.shape}"
            )
        result = np.empty(n, np.complex128)
        result[:] = values.reshape(-1)
        return result

    return evaluate_and_validate


def pack_boundary(boundary: Boundary) -> list[tuple[Any, ...]]:
    """Return the side, kind, g and beta of each condition."""
    if boundary is None:
        return []
    by_side = boundary if isinstance(boundary, Mapping) else {"default": boundary}
    packed: dict[str, tuple[Any, ...]] = {}
    for key, condition in by_side.items():
        for side in map(str, key if isinstance(key, tuple) else [key]):
            name = f"boundary[{key!r}]" if by_side is boundary else "boundary"
            if not isinstance(condition, Dirichlet | Neumann | Impedance):
                raise Error(
                    f"{name} must be Dirichlet(g), Neumann(g) or Impedance(g), not {condition!r}"
                )
            if side in packed:
                raise Error(f"boundary has two conditions for the side '{side}'")
            g = pack_function(f"{name}.g", condition.g, on_boundary=True)
            if isinstance(condition, Impedance):
                packed[side] = side, "impedance", g, _as_complex(f"{name}.beta", condition.beta)
            else:
                kind = "dirichlet" if isinstance(condition, Dirichlet) else "neumann"
                packed[side] = side, kind, g, 1 + 0j
    return list(packed.values())


def pack_material(material: Material) -> tuple[Any, ...]:
    if not isinstance(material, Material):
        raise Error(f"materials must hold Material objects, not {type(material).__name__}")
    return (
        pack_shape("a material's region", material.region),
        as_real("a material's wavenumber", material.wavenumber),
        as_real("a material's density", material.density),
    )


def pack_incident(wave: Incident) -> dict[str, Any]:
    if not isinstance(wave, PlaneWave | PointSource):
        raise Error(f"incident must be a PlaneWave or PointSource, not {type(wave).__name__}")
    name = "direction" if isinstance(wave, PlaneWave) else "position"
    return {
        name: as_vector(f"an incident wave's {name}", getattr(wave, name)),
        "amplitude": _as_complex("an incident wave's amplitude", wave.amplitude),
    }


def pack_samples(samples: Any) -> tuple[Any, ...] | None:
    if samples is None:
        return None
    if not isinstance(samples, list | tuple) or len(samples) not in (2, 3):
        raise Error("samples must be (x, values) or (x, values, weights)")
    x, values = samples[:2]
    weights = samples[2] if len(samples) == 3 else None
    return (
        as_points("the samples' x", x),
        as_vector("the samples' values", values, real=False),
        [] if weights is None else as_vector("the samples' weights", weights),
    )


def pack_equation(
    dim: int, second: Any, first: Any, zeroth: NumberOrFunction | None
) -> tuple[Any, ...]:
    def pack_entries(name: str, value: Any, shape: tuple[int, ...]) -> list[Any]:
        table: Any = np.array(value, dtype=object)
        if table.shape != shape:
            raise Error(f"{name} must hold numbers or functions in the shape {shape}")
        return [pack_function(f"{name}{list(index)}", table[index]) for index in np.ndindex(shape)]

    if second is None:
        packed_second = []
    elif callable(second) or np.isscalar(second):
        factor = pack_function("second", second)
        packed_second = [factor if a == b else None for a in range(dim) for b in range(dim)]
    else:
        packed_second = pack_entries("second", second, (dim, dim))
    packed_first = [] if first is None else pack_entries("first", first, (dim,))
    return packed_second, packed_first, pack_function("zeroth", zeroth)
