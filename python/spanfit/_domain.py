"""The domain of an equation. The library validates the geometry when it solves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_numbers
from ._core import Error


@dataclass(eq=False)
class Box:
    """A box in 2D or 3D. Its sides are "xmin", "xmax", "ymin", "ymax", "zmin" and "zmax"."""

    low: ArrayLike
    high: ArrayLike
    holes: "Shape | Sequence[Shape]" = ()


@dataclass(eq=False)
class Disk:
    """A disk in 2D."""

    centre: ArrayLike
    radius: float
    holes: "Shape | Sequence[Shape]" = ()


@dataclass(eq=False)
class Polygon:
    """Vertices (n, 2) in either order. Side i runs from vertex i to the next."""

    vertices: ArrayLike
    holes: "Shape | Sequence[Shape]" = ()


Shape = Box | Disk | Polygon


@dataclass(eq=False, init=False)
class Exterior:
    """The unbounded plane around obstacles, which are called "hole0", "hole1" and so on."""

    obstacles: list[Shape]

    def __init__(self, *obstacles: Shape | Sequence[Shape]) -> None:
        self.obstacles = [shape for group in obstacles for shape in as_list(group)]


@dataclass(eq=False)
class BoundaryPoints:
    """The inside of a closed boundary in 2D or 3D, defined by a quadrature rule.

    `points` and the outward `normals` are (n, dim). `weights` is the length or area of each
    point. `sides` may give the name of each point's side.
    """

    points: ArrayLike
    normals: ArrayLike
    weights: ArrayLike
    sides: Sequence[str | int] | None = None


Domain = Shape | Exterior | BoundaryPoints


def as_list(value: Any) -> list[Any]:
    """Convert None, one item, or a list or tuple of items to a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def as_real(name: str, value: Any) -> float:
    if isinstance(value, float):
        return value
    number = as_numbers(name, value, real=True)
    if number.ndim != 0:
        raise Error(f"{name} must be one number, not an array of the shape {number.shape}")
    return float(number)


def as_vector(name: str, value: ArrayLike, *, real: bool = True) -> list[Any]:
    numbers = as_numbers(name, value, real=real)
    if numbers.ndim != 1:
        raise Error(f"{name} must have one axis, not the shape {numbers.shape}")
    return list(numbers.tolist())


def as_points(name: str, value: ArrayLike) -> NDArray[np.float64]:
    points = as_numbers(name, value, real=True)
    if points.ndim != 2:
        raise Error(f"{name} must have the shape (n, dim), not {points.shape}")
    return points


def pack_shape(name: str, shape: Shape, *, with_holes: bool = False) -> tuple[Any, ...]:
    if not isinstance(shape, Box | Disk | Polygon):
        raise Error(f"{name} must be a Box, Disk or Polygon, not {type(shape).__name__}")
    if not with_holes and as_list(shape.holes):
        raise Error(f"{name} cannot have holes of its own")
    if isinstance(shape, Box):
        return "box", as_vector("a box's low", shape.low), as_vector("a box's high", shape.high)
    if isinstance(shape, Disk):
        centre = as_vector("a disk's centre", shape.centre)
        return "disk", centre, as_real("a disk's radius", shape.radius)
    return "polygon", as_points("a polygon's vertices", shape.vertices)


def pack_domain(domain: Domain) -> tuple[Any, ...]:
    """Return the outline, the holes and the boundary points."""
    if isinstance(domain, BoundaryPoints):
        points = as_points("the boundary's points", domain.points)
        if not len(points):
            raise Error("the boundary has no points")
        value = domain.weights
        weights = np.full(len(points), value) if np.isscalar(value) else value
        rule = (
            points,
            as_points("the boundary's normals", domain.normals),
            as_vector("the boundary's weights", weights),
            [] if domain.sides is None else [str(side) for side in domain.sides],
        )
        return None, [], rule
    if isinstance(domain, Exterior):
        return None, [pack_shape("an obstacle", item) for item in domain.obstacles], None
    if not isinstance(domain, Box | Disk | Polygon):
        raise Error(
            "domain must be a Box, Disk, Polygon, Exterior or BoundaryPoints, "
            f"not {type(domain).__name__}"
        )
    holes = [pack_shape("a hole", hole) for hole in as_list(domain.holes)]
    return pack_shape("domain", domain, with_holes=True), holes, None


def get_dimension(domain: Domain) -> int:
    if isinstance(domain, BoundaryPoints):
        return int(as_points("the boundary's points", domain.points).shape[1])
    return len(as_vector("a box's low", domain.low)) if isinstance(domain, Box) else 2
