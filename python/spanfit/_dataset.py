"""Samples and functions from files, read as the command reads them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike, fsdecode
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Error
from ._encoder import FunctionEncoder
from ._estimator import NotFittedError
from ._plane_waves import PlaneWaves

FilePath: TypeAlias = str | PathLike[str]
#: A name, a number counted from 1, or a sequence of them. A string is split at commas.
Columns: TypeAlias = str | int | Sequence[str | int]

_SECONDS_PER_UNIT = {"s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "\t": "\t", "space": " ", " ": " "}
_DECIMAL_MARKS = {".": ".", ",": ","}
_LAYOUT_INDICES = {"long": 0, "columns": 1, "rows": 2}  # Of spanfit::FunctionLayout.


class Samples:
    """The input of one fit. The arrays are read-only.

    Attributes
    ----------
    frequency
        In Hz, for each column of y. None if the input has no frequencies.
    labels
        The names of the columns, and for a long table its `keys` and their `key_values`.
    group
        The value of each `group` column. Empty if the rows are not grouped.
    """

    def __init__(self, data: _core.SampleData, notes: list[str]) -> None:
        fields = data.get_fields()
        self._data = data
        self._notes = notes
        self.frequency: NDArray[np.float64] | None = (
            np.array(fields["frequency"]) if fields["frequency"] else None
        )
        self.labels: dict[str, Any] = fields["labels"]
        self.group: dict[str, float] = dict(
            zip(fields["group_names"], fields["group_values"], strict=True)
        )

    @cached_property
    def x(self) -> NDArray[np.float64]:
        """The points, (n, dim)."""
        return self._data.get_x()

    @cached_property
    def y(self) -> NDArray[Any]:
        """The values, (n,) or (n, columns), real or complex."""
        y = self._data.get_y()
        return y if self.labels["column_axis"] or y.shape[1] > 1 else y[:, 0]

    @cached_property
    def weight(self) -> NDArray[np.float64] | None:
        """The sample weights, (n,), or None."""
        weight: NDArray[np.float64] | None = _drop_column_axis(self._data.get_weight())
        return weight

    def fit(self, estimator: PlaneWaves | None = None) -> PlaneWaves:
        """Fit `estimator`, or a default `PlaneWaves`, as `spanfit fit` does, and return it.

        The fit uses the frequencies and speed of the input, and saves its labels with the model.
        Any further notes are appended to those of the `Dataset`.
        """
        estimator = PlaneWaves() if estimator is None else estimator
        if not isinstance(estimator, PlaneWaves):
            raise Error(f"estimator must be a PlaneWaves, not {type(estimator).__name__}")
        with _explain_flag_names():
            model, notes = self._data.fit(estimator._make_options(self.x.shape[1]))
        self._notes.extend(note for note in notes if note not in self._notes)
        return estimator._set_fitted_model(model)

    def __repr__(self) -> str:
        return f"Samples(x.shape={self.x.shape}, y.shape={self.y.shape}, group={self.group})"


@dataclass(eq=False)
class Dataset:
    """The result of `read_samples`. With one group, it also has the attributes of its `Samples`."""

    groups: list[Samples]
    #: What was inferred or skipped, in the words of the command.
    notes: list[str]

    @property
    def x(self) -> NDArray[np.float64]:
        return self._get_single_group().x

    @property
    def y(self) -> NDArray[Any]:
        return self._get_single_group().y

    @property
    def weight(self) -> NDArray[np.float64] | None:
        return self._get_single_group().weight

    @property
    def frequency(self) -> NDArray[np.float64] | None:
        return self._get_single_group().frequency

    @property
    def labels(self) -> dict[str, Any]:
        return self._get_single_group().labels

    def fit(self, estimator: PlaneWaves | None = None) -> PlaneWaves:
        """Fit `estimator`, or a default `PlaneWaves`, as `spanfit fit` does, and return it."""
        return self._get_single_group().fit(estimator)

    def _get_single_group(self) -> Samples:
        if len(self.groups) != 1:
            raise Error(f"the dataset has {len(self.groups)} groups; iterate over its `groups`")
        return self.groups[0]


def read_samples(
    paths: FilePath | Sequence[FilePath],
    *,
    coords: Columns = (),
    values: Columns = (),
    imag: Columns = (),
    weight: Columns = (),
    sigma: Columns = (),
    frequency_column: Columns = (),
    snapshot_column: Columns = (),
    group: Columns = (),
    ignore: Columns = (),
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    time_unit: Literal["s", "min", "h", "d"] = "s",
    values_file: FilePath | None = None,
    weight_file: FilePath | None = None,
    positions: FilePath | None = None,
    speed: float | None = None,
    frequency_range: tuple[float, float] | None = None,
    frame_length: int | None = None,
    max_bins: int = 16,
    max_frames: int = 8,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header_line: int | None = None,
) -> Dataset:
    """Read a table, a .npy array or a recording as `spanfit fit` does. Several paths are shards.

    Each argument is the flag of the same name, and notes and errors use the flag's spelling:
    `--snapshot-column` is `snapshot_column`. Columns that are not selected are inferred.

    Parameters
    ----------
    coords, values, imag, weight, sigma, frequency_column, snapshot_column, ignore
        Columns, by name or by number counted from 1.
    group
        Rows that differ in these columns are separate groups.
    keep, drop
        Row filters such as "x=0,y=0" or "f_hz=500:2000".
    time_unit
        The unit in which dates are counted from 1970-01-01 UTC.
    values_file, weight_file
        .npy files of values and weights. `paths` is then a .npy file of points.
    positions
        A table of sensors. `paths` is then a recording.
    speed
        The wave speed, if known. `fit` uses it, and it sets the defaults for a recording.
    frequency_range, frame_length, max_bins, max_frames
        Select the spectra of a recording.
    delimiter, decimal, header_line
        The table's format. None: detected.
    """
    options = {
        **_convert_columns(
            coords=coords,
            values=values,
            imag=imag,
            weight=weight,
            sigma=sigma,
            frequency_column=frequency_column,
            snapshot_column=snapshot_column,
            group=group,
            ignore=ignore,
        ),
        **_convert_table_options(delimiter, decimal, header_line),
        "keep": [keep] if isinstance(keep, str) else keep,
        "drop": [drop] if isinstance(drop, str) else drop,
        "time_unit": _convert_choice("time_unit", time_unit, _SECONDS_PER_UNIT),
        "values_file": values_file,
        "weight_file": weight_file,
        "positions": positions,
        "speed": speed,
        "frequency_range": frequency_range,
        "frame_length": frame_length,
        "max_bins": max_bins,
        "max_frames": max_frames,
    }
    with _explain_flag_names():
        groups, notes = _core.read_samples(_convert_paths(paths), options)
    return Dataset([Samples(data, notes) for data in groups], notes)


@dataclass(eq=False)
class FunctionDataset:
    """The result of `read_functions`, in the shapes that `FunctionEncoder` takes.

    On a shared grid, x is (points, dim), values is (count, points[, q]) and weight is (points,) or
    None. Otherwise each is a list with an array for each function. The arrays are read-only.
    """

    x: Any = field(repr=False)
    values: Any = field(repr=False)
    weight: Any = field(repr=False)
    #: 1, 2, 3, ... if the file has none.
    ids: NDArray[np.float64] = field(repr=False)
    labels: dict[str, Any]
    #: What was inferred or skipped, in the words of the command.
    notes: list[str]

    def fit(
        self,
        estimator: FunctionEncoder | None = None,
        *,
        progress: Callable[[int, float], object] | None = None,
    ) -> FunctionEncoder:
        """Fit `estimator`, or a default encoder, as `spanfit learn` does, and return it."""
        estimator = FunctionEncoder() if estimator is None else estimator
        _check_encoder_type("estimator", estimator)
        estimator.fit(self.x, self.values, self.weight, progress=progress)
        _core.set_encoder_labels(estimator._model, self.labels)
        return estimator


def read_functions(
    paths: FilePath | Sequence[FilePath],
    *,
    layout: Literal["long", "columns", "rows"] | None = None,
    points: FilePath | None = None,
    id: Columns = (),
    coords: Columns = (),
    values: Columns = (),
    weight: Columns = (),
    ignore: Columns = (),
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header_line: int | None = None,
    encoder: FunctionEncoder | None = None,
) -> FunctionDataset:
    """Read functions as `spanfit learn` and `spanfit encode` do. Several paths are shards.

    Each argument but `encoder` is the flag of the same name, as in `read_samples`.

    Parameters
    ----------
    layout
        A row for each sample, a column for each function, or a row for each function.
        None: "rows" for a .npy file or with `points`, else "long".
    points
        A file with the grid, for "rows".
    id, coords, values, weight, ignore
        Columns, by name or by number counted from 1.
    delimiter, decimal, header_line
        The table's format. None: detected.
    encoder
        A fitted encoder, whose column names are looked up first.
    """
    options = {
        **_convert_columns(id=id, coords=coords, values=values, weight=weight, ignore=ignore),
        **_convert_table_options(delimiter, decimal, header_line),
        "layout": _convert_choice("layout", layout, _LAYOUT_INDICES),
        "points": points,
    }
    if encoder is not None:
        _check_encoder_type("encoder", encoder)
        if not hasattr(encoder, "_model"):
            raise NotFittedError("encoder has not been fitted; call fit first")
    model = None if encoder is None else encoder._model
    with _explain_flag_names():
        return _make_function_dataset(_core.read_functions(_convert_paths(paths), options, model))


def _make_function_dataset(fields: dict[str, Any]) -> FunctionDataset:
    x, values, weight = fields["x"], fields["values"], _drop_column_axis(fields["weight"])
    has_output_axis = fields["labels"]["column_axis"]
    if fields["offsets"]:
        bounds = fields["offsets"][1:-1]
        x = np.split(x, bounds)
        values = np.split(values if has_output_axis else values[:, 0], bounds)
        weight = None if weight is None else np.split(weight, bounds)
    elif has_output_axis:
        values = values.reshape(len(values), len(x), -1)
    ids = np.array(fields["ids"])
    return FunctionDataset(x, values, weight, ids, fields["labels"], fields["notes"])


def _check_encoder_type(name: str, encoder: object) -> None:
    if not isinstance(encoder, FunctionEncoder):
        raise Error(f"{name} must be a FunctionEncoder, not {type(encoder).__name__}")


def _drop_column_axis(column: NDArray[np.float64] | None) -> Any:
    return column if column is None or column.shape[1] != 1 else column[:, 0]


def _convert_paths(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    if isinstance(paths, str | bytes | PathLike):
        return [fsdecode(paths)]
    return [fsdecode(path) for path in paths]


def _convert_columns(**selections: Columns | None) -> dict[str, list[str]]:
    converted = {}
    for name, selection in selections.items():
        if selection is None:
            items = []
        elif isinstance(selection, str):
            items = selection.split(",")
        else:
            items = np.array(selection, dtype=object, ndmin=1).tolist()
        if not all(isinstance(item, str | int | np.integer) for item in items):
            raise Error(f"{name} must be column names or numbers, got {selection!r}")
        converted[name] = [str(item) for item in items]
    return converted


def _convert_choice(name: str, choice: str | None, choices: Mapping[str, Any]) -> Any:
    if choice is not None and not (isinstance(choice, str) and choice in choices):
        raise Error(f"{name} must be one of {', '.join(map(repr, choices))}, got {choice!r}")
    return None if choice is None else choices[choice]


def _convert_table_options(
    delimiter: str | None, decimal: str | None, header_line: int | None
) -> dict[str, Any]:
    if isinstance(header_line, int | np.integer) and header_line < 0:
        raise Error(f"header_line must be at least 0, got {header_line}")
    return {
        "delimiter": _convert_choice("delimiter", delimiter, _DELIMITERS),
        "decimal": _convert_choice("decimal", decimal, _DECIMAL_MARKS),
        "header_line": header_line,
    }


@contextmanager
def _explain_flag_names() -> Iterator[None]:
    """Add the Python spelling of each flag that an Error mentions, as a note of the exception."""
    try:
        yield
    except Error as error:
        flags = dict.fromkeys(re.findall(r"(?<!\S)--([a-z][a-z-]*)", str(error)))
        if flags:
            pairs = (f"--{flag} is {flag.replace('-', '_')}=" for flag in flags)
            error.add_note(f"In Python, {', '.join(pairs)}")
        raise
