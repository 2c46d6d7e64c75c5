"""The function encoder."""

import copy
import threading
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_matrix, as_numbers, as_weights
from ._core import Error
from ._estimator import Estimator, Summary, compute_r2_score
from ._functions import (
    Floats,
    Functions,
    FunctionSet,
    FunctionsLike,
    Space,
    as_functions,
    as_grid,
    as_points,
)
from ._model import Model
from ._report import Drawing, check_all_or_none


class FunctionEncoder(Estimator, Model[_core.EncoderModel]):
    """A few basis functions for a family, so that each function of it is a short vector.

    A function is mean(x) + Σ aᵢ φᵢ(x), and its coefficients come from one linear solve. An option
    that is None is chosen from the data or takes the library's default.

    Parameters
    ----------
    n_basis
        The number of basis functions. With `tolerance`, the count tried first.
    tolerance
        Keep the fewest functions whose relative RMS error on the training family is below this.
    basis
        One network, one network for each function, or a fixed basis. Because `basis` is also a
        method, the attribute that holds this option is `basis_kind`.
    hidden
        Widths of the hidden layers. None: one layer, as wide as the data need; for Adam or
        separate networks, two of 64 or 32.
    activation
        None: sine if `hidden` is None and training solves, else tanh.
    wave_layer
        The number of learned plane waves before the hidden layers.
    mean
        Learn a mean function too; coefficients then describe the deviation from it.
    training
        "solve": the output layer is solved, and gradient steps update only hidden layers.
        "adam": Adam updates every weight, through the coefficient solve.
    epochs
        For "solve", the maximum number of gradient steps; for "adam", the number of epochs.
    learning_rate, batch_size
        Of Adam. A batch counts functions.
    gram_penalty, penalty_epochs
        Adam adds this times mean((G - I)²) to the mean square error, for this many epochs.
    random_state
        The seed of the initial weights, the validation split and the batches.
    warm_start
        Whether `fit` continues from the networks of this fitted or loaded model.
    threads
        None: every core, or OMP_NUM_THREADS if that is set.
    verbose
        Whether `fit` writes its decision log to `sys.stderr`.

    Attributes
    ----------
    gram_, gram_spectrum_
        G = ∫ φᵢ·φⱼ dx, and its eigenvalues, largest first.
    second_moment_
        The mean of a aᵀ over the training family.
    n_basis_, n_features_in_, n_outputs_, volume_, summary_
    """

    verbose = False  # For pickles that lack the attribute.

    def __init__(
        self,
        n_basis: int = 8,
        *,
        tolerance: float | None = None,
        basis: Literal["network", "separate", "fourier", "polynomial", "rbf"] = "network",
        hidden: int | Sequence[int] | None = None,
        activation: Literal["sine", "tanh", "relu"] | None = None,
        wave_layer: int = 0,
        mean: bool = False,
        training: Literal["solve", "adam"] = "solve",
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        gram_penalty: float = 0.0,
        penalty_epochs: int | None = None,
        random_state: int | None = 0,
        warm_start: bool = False,
        threads: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_basis = n_basis
        self.tolerance = tolerance
        self.basis_kind = basis
        self.hidden = hidden
        self.activation = activation
        self.wave_layer = wave_layer
        self.mean = mean
        self.training = training
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.gram_penalty = gram_penalty
        self.penalty_epochs = penalty_epochs
        self.random_state = random_state
        self.warm_start = warm_start
        self.threads = threads
        self.verbose = verbose

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return super().get_params() | {"basis": self.basis_kind}

    def set_params(self, **params: Any) -> Self:
        """Change the constructor's arguments, for the next `fit`."""
        kind = params.pop("basis", self.basis_kind)
        super().set_params(**params).basis_kind = kind
        return self

    def fit(
        self,
        x: FunctionsLike,
        functions: FunctionsLike,
        sample_weight: FunctionsLike | None = None,
        *,
        progress: Callable[[int, float], object] | None = None,
    ) -> Self:
        """Learn the basis from functions, (count, points[, q]) or a list, where NaN is missing.

        x is one grid, (points[, dim]), or each function's own points: (count, points[, dim]) or
        a list. `sample_weight` is like x, without its last axis. `progress(step, mse)` is called
        during training; if it raises, the model is unchanged.
        """
        if progress is not None and not callable(progress):
            raise Error("progress must be a function of the step and the mean square error")
        resume = getattr(self, "_model", None) if self.warm_start else None
        family = as_functions(x, functions, sample_weight, self._space if resume else None)
        labels = {"column_axis": family.space.output_axis}
        model = _core.fit_encoder(family.arrays, self._make_options(), labels, resume, progress)
        return self._set_fitted_model(model)

    def basis(self, x: ArrayLike, *, derivative: int | None = None) -> Floats:
        """Return (points[, q], n_basis): the basis, or its derivative along that axis of x."""
        model = self._get_fitted_model()
        grid = as_grid(x, self.n_features_in_)
        values = model.basis(grid, _as_axis(derivative))
        return values.reshape(len(grid), *self._space.output_shape, self.n_basis_)

    def encode(
        self,
        x: FunctionsLike,
        functions: FunctionsLike,
        *,
        method: Literal["least_squares", "monte_carlo", "quadrature"] = "least_squares",
        ridge: float | None = None,
        sample_weight: FunctionsLike | None = None,
    ) -> Floats:
        """Return the coefficients, (count, n_basis), or (n_basis,) for a single function.

        Where samples are too few for least squares, the family's covariance is the prior, unless
        a ridge is samples. The other two methods are valid only for an orthonormal basis.
        """
        model = self._get_fitted_model()
        samples = as_functions(x, functions, sample_weight, self._space)
        options = _to_python_scalars({"method": method, "ridge": ridge, "threads": self.threads})
        coef = model.encode(samples.arrays, options)
        return coef.reshape(-1) if samples.single else coef

    def decode(self, coef: ArrayLike, x: FunctionsLike, *, derivative: int | None = None) -> Any:
        """Return the functions at x, or their derivative along that axis of x.

        The result is (count, points[, q]); it has no first axis for coef of shape (n_basis,), and
        is a list if the functions have different numbers of points.
        """
        model = self._get_fitted_model()
        rows, single = self._as_coefficient_rows("coef", coef)
        points = as_points(x, len(rows), self.n_features_in_)
        values = model.decode(
            rows, points.x, points.offsets, _as_axis(derivative), self.threads or 0
        )
        return points.unflatten(values, self._space, single=single)

    def score(
        self, x: FunctionsLike, functions: FunctionsLike, sample_weight: FunctionsLike | None = None
    ) -> float:
        """Return R² of the functions, encoded and decoded, over all their samples."""
        coef = self.encode(x, functions, sample_weight=sample_weight)
        return self._score_coefficients(
            coef, as_functions(x, functions, sample_weight, self._space)
        )

    def inner_product(self, a: ArrayLike, b: ArrayLike) -> Any:
        """Return ∫ f·g dx without the mean function, row by row. A single row is broadcast."""
        return self._measure_pairs(self._get_fitted_model().inner_product, a, b)

    def distance(self, a: ArrayLike, b: ArrayLike) -> Any:
        """Return the L2 norm of f - g, row by row. A single row is broadcast."""
        return self._measure_pairs(self._get_fitted_model().distance, a, b)

    def orthonormalized(self) -> Self:
        """Return an encoder of the same span with G = I, ordered by importance to the family."""
        return self._derive_encoder(self._get_fitted_model().orthonormalized())

    def trim(
        self,
        n_basis: int | None = None,
        *,
        tolerance: float | None = None,
        how: Literal["subspace", "drop"] = "subspace",
    ) -> Self:
        """Return a smaller encoder: this many functions, or the fewest within a relative error.

        "subspace" keeps the combinations that best approximate the training family. "drop" keeps
        the functions nearest to orthonormal, and only the networks that compute them.
        """
        model = self._get_fitted_model()
        if tolerance is not None and n_basis is None:
            return self._derive_encoder(model.trim_to_tolerance(float(tolerance), str(how)))
        if tolerance is not None or not isinstance(n_basis, Integral):
            raise Error("trim takes either an integer n_basis or tolerance=")
        return self._derive_encoder(model.trim(int(n_basis), str(how)))

    def recursive(self, forgetting: float = 1.0) -> "RecursiveEncoder":
        """Return an encoder of one function whose samples arrive over time."""
        return RecursiveEncoder(self, forgetting)

    def draw(self, x: FunctionsLike | None = None, y: FunctionsLike | None = None) -> Drawing:
        """Return plots for a notebook, with reconstructions of any functions y."""
        model, samples = self._get_fitted_model(), None
        if check_all_or_none(x=x, y=y):
            assert x is not None and y is not None
            samples = as_functions(x, y, None, self._space, ("x", "y")).arrays
        return Drawing(_core.draw_encoder(model, self.threads or 0, samples))

    @property
    def gram_spectrum_(self) -> Floats:
        return np.array(self._get_fitted_model().gram_spectrum())

    @classmethod
    def _from_model(cls, model: _core.EncoderModel) -> Self:
        """Restore `n_basis` and `mean`. The other options are not saved."""
        fields = model.fields()
        return cls(len(fields["gram"]), mean=fields["has_mean"])._set_fitted_model(model)

    def _make_options(self) -> dict[str, Any]:
        options = convert_training_options(self.get_params())
        del options["warm_start"]
        return options

    def _as_coefficient_rows(self, name: str, value: ArrayLike) -> tuple[Floats, bool]:
        coef, size = as_numbers(name, value, real=True), self.n_basis_
        if coef.ndim not in (1, 2) or coef.shape[-1] != size:
            raise Error(
                f"{name} must have the shape ({size},) or (count, {size}), not {coef.shape}"
            )
        return np.atleast_2d(coef), coef.ndim == 1

    def _score_coefficients(self, coef: Floats, expected: FunctionSet) -> float:
        x, values, offsets, weight = expected.arrays
        decoded = self._get_fitted_model().decode(
            np.atleast_2d(coef), x, offsets, None, self.threads or 0
        )
        if weight is not None and offsets is None:
            weight = np.tile(weight, (expected.count, 1))
        shape = (-1, self.n_outputs_)
        return compute_r2_score(values.reshape(shape), decoded.reshape(shape), weight)

    def _measure_pairs(
        self, measure: Callable[[Floats, Floats], list[float]], a: ArrayLike, b: ArrayLike
    ) -> Any:
        (left, is_single_left), (right, is_single_right) = (
            self._as_coefficient_rows("a", a),
            self._as_coefficient_rows("b", b),
        )
        numbers = measure(left, right)
        return numbers[0] if is_single_left and is_single_right else np.array(numbers)

    def _derive_encoder(self, model: _core.EncoderModel) -> Self:
        derived = copy.copy(self)._set_fitted_model(model)
        return derived.set_params(n_basis=derived.n_basis_)

    def _set_fitted_model(self, model: _core.EncoderModel) -> Self:
        fields = model.fields()
        self._model = model
        self._space: Space = Space(fields["dim"], fields["n_outputs"], fields["output_axis"])
        self.gram_: Floats = fields["gram"]
        self.second_moment_: Floats = fields["second_moment"]
        self.volume_: float = fields["volume"]
        self.n_basis_: int = len(self.gram_)
        self.n_features_in_: int = self._space.dim
        self.n_outputs_: int = self._space.outputs
        self.summary_ = Summary(fields["summary"])
        return self


class RecursiveEncoder:
    """The coefficients of one function, kept up to date as its samples arrive.

    It starts from the family's covariance, so it has an estimate from the first sample. Each point
    multiplies the weight of all earlier ones by `forgetting`, which is in (0, 1].
    """

    def __init__(self, encoder: FunctionEncoder, forgetting: float = 1.0) -> None:
        self._model = encoder._get_fitted_model()
        self._forgetting = float(forgetting)
        self._state = self._model.recursive(self._forgetting)
        self._space = encoder._space
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return vars(self) | {"_state": self._state.state(), "_lock": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._state = self._model.recursive(self._forgetting)
        self._state.restore(saved["_state"])
        self._lock = threading.RLock()

    def update(
        self, x: ArrayLike, values: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add one sample, or several: x is (points[, dim]) and values are (points[, q])."""
        dim, outputs = self._space.dim, self._space.outputs
        grid = as_grid(np.atleast_2d(x) if dim > 1 else x, dim)
        rows = np.atleast_2d(values) if outputs > 1 else np.atleast_1d(values)
        weight = None if sample_weight is None else np.atleast_1d(sample_weight)
        weights = as_weights("sample_weight", weight, len(grid))
        samples = Functions(grid, as_matrix("values", rows, real=True), None, weights)
        with self._lock:
            self._state.update(samples)
        return self

    @property
    def coef_(self) -> Floats:
        """(n_basis,), for `FunctionEncoder.decode`."""
        with self._lock:
            return np.array(self._state.coef())


def convert_training_options(params: dict[str, Any]) -> dict[str, Any]:
    """Convert an estimator's `random_state` and `hidden` to the library's options."""
    options = _to_python_scalars(params)
    seed = options["seed"] = options.pop("random_state")
    if seed is not None and not (isinstance(seed, int) and seed >= 0):
        raise Error(f"random_state must be a non-negative integer, not {seed!r}")
    if options["hidden"] is not None:
        options["hidden"] = np.atleast_1d(options["hidden"]).tolist()
    return options


def _to_python_scalars(options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
    }


def _as_axis(derivative: int | None) -> int | None:
    if derivative is None:
        return None
    if isinstance(derivative, bool) or not isinstance(derivative, int | np.integer):
        raise Error(f"derivative must be the number of an axis of x, from 0, not {derivative!r}")
    return int(derivative)
