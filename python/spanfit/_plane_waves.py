"""The plane-wave model."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_matrix, as_numbers, as_weights, match_y_axes, take_real_if
from ._core import Error
from ._estimator import Estimator, NotFittedError, Summary, compute_r2_score
from ._model import Model
from ._report import Drawing, draw_samples


@dataclass
class _WaveParameter:
    """A physical parameter of the waves. All are computed when the first is read."""

    name: str
    part: Literal["value", "standard_error"]

    def __get__(self, model: "PlaneWaves | None", owner: type) -> Any:
        if model is None:
            return self
        array = model._get_wave_terms()[self.name][self.part]
        if array.shape[1] == 0:
            kind = "free wavevectors" if model._is_free else "a wavenumber"
            raise AttributeError(
                f"this model, with {kind} in {model.n_features_in_}D, has no {self.name}"
            )
        if self.name in ("frequency", "direction", "decay"):
            return array
        per_column = self.name in ("amplitude", "phase_deg")
        return match_y_axes(array, column_axis=per_column and model._column_axis)


@dataclass(eq=False, repr=False)
class PlaneWaves(Estimator, Model[_core.PlaneWaveModel]):
    """A field as a sum of waves c·exp(i k·(x - origin)), found with no initial guess.

    For real y a wave is the real part of that, listed once at full amplitude. An option that is
    None is chosen from the data or takes the library's default.

    Parameters
    ----------
    wavenumber
        None: free wavevectors. A number: d·d = 1, so each wave solves the Helmholtz equation.
        One number for each column of y: the columns share directions.
    n_waves
        None: as many as are significant, up to `max_waves`.
    evanescent
        Complex directions, or damping when wavevectors are free. None: selected for each wave.
    band
        (low, high) of |wavevector| to search when wavevectors are free, in radians per unit.
    space_dim
        The dimension of the space around a line or plane of points. If above that of x, |d| ≤ 1.
    ridge
        The penalty on squared coefficients.
    frequency
        Instead of `wavenumber`: each column's frequency, in Hz. Its wavenumber is 2πf / speed.
    speed
        Of the waves, in units of x per second. None: one speed is fitted, given `frequency`.
    diffuse
        Add a diffuse field; it needs a wavenumber or a band. None: if the data
        support it and `n_waves` is None.
    start
        (waves, dim) to start from: directions if the wavenumber is given, else wavevectors.
    frozen
        Whether the waves of `start` are fixed: one flag for all, or one for each.
    origin
        The phase reference point. None: zero, unless a coefficient would overflow there.
    false_alarm
        The probability that noise alone yields a wave.
    model_error
        The relative amplitude by which the data may deviate from plane waves. A weaker wave is
        kept only if it is far above the residual. None: only the tolerance for sensor calibration
        applies (3% of the energy, for unresolved waves in several columns). 0 disables that too.
    prune_tolerance
        Waves are merged while a Gram eigenvalue is below this fraction of the largest.
    optimizer
        Levenberg-Marquardt, L-BFGS or minibatch Adam.
    seed
        Seeds the random subsamples and minibatches.
    device
        Where the cost is evaluated. "cuda" needs a build with SPANFIT_CUDA.
    threads
        None: every core, or OMP_NUM_THREADS if that is set.
    verbose
        Write the decision log to stderr: each step, with the value tested and its threshold.

    Attributes
    ----------
    wavevectors_, wavevector_stderr_
        (waves, dim), in radians per unit of x, strongest first; complex only if evanescent.
    directions_
        (waves, dim), when the wavenumber is given.
    coef_, intercept_
        (waves,) and a number for y of one axis, else (waves, columns) and (columns,).
    frequency_, period_, decay_, quality_, azimuth_deg_, elevation_deg_, angle_deg_
        Derived from the wavevectors, where they apply. Frequency and decay are (waves, dim).
    amplitude_, phase_deg_, rms_amplitude_
        Derived from the coefficients. Each has a standard error, such as `period_stderr_`.
    speed_, speed_stderr_
        None unless `frequency` was given.
    convention_
        Describes the formula of a wave, and the sign of its direction.
    origin_, n_waves_, n_features_in_, summary_
    """

    wavenumber: ArrayLike | None = None
    n_waves: int | None = None
    evanescent: bool | None = None
    band: tuple[float, float] | None = None
    space_dim: int | None = None
    ridge: float | None = None
    _: KW_ONLY
    frequency: ArrayLike | None = None
    speed: float | None = None
    diffuse: bool | None = None
    max_waves: int | None = None
    start: ArrayLike | None = None
    frozen: ArrayLike | None = None
    origin: ArrayLike | None = None
    false_alarm: float | None = None
    model_error: float | None = None
    prune_tolerance: float | None = None
    optimizer: Literal["lm", "lbfgs", "adam"] = "lm"
    seed: int | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    threads: int | None = None
    verbose: bool = False

    frequency_ = _WaveParameter("frequency", "value")
    frequency_stderr_ = _WaveParameter("frequency", "standard_error")
    period_ = _WaveParameter("period", "value")
    period_stderr_ = _WaveParameter("period", "standard_error")
    angle_deg_ = _WaveParameter("angle_deg", "value")
    angle_deg_stderr_ = _WaveParameter("angle_deg", "standard_error")
    azimuth_deg_ = _WaveParameter("azimuth_deg", "value")
    azimuth_deg_stderr_ = _WaveParameter("azimuth_deg", "standard_error")
    elevation_deg_ = _WaveParameter("elevation_deg", "value")
    elevation_deg_stderr_ = _WaveParameter("elevation_deg", "standard_error")
    decay_ = _WaveParameter("decay", "value")
    decay_stderr_ = _WaveParameter("decay", "standard_error")
    quality_ = _WaveParameter("quality", "value")
    quality_stderr_ = _WaveParameter("quality", "standard_error")
    amplitude_ = _WaveParameter("amplitude", "value")
    amplitude_stderr_ = _WaveParameter("amplitude", "standard_error")
    phase_deg_ = _WaveParameter("phase_deg", "value")
    phase_deg_stderr_ = _WaveParameter("phase_deg", "standard_error")
    rms_amplitude_ = _WaveParameter("rms_amplitude", "value")
    rms_amplitude_stderr_ = _WaveParameter("rms_amplitude", "standard_error")
    direction_stderr_ = _WaveParameter("direction", "standard_error")

    def fit(self, x: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit y, (n,) or (n, columns) and real or complex, at points x, (n,) or (n, dim)."""
        points, values, weights, column_axis = _as_samples(x, y, sample_weight)
        options = self._make_options(dim=points.shape[1])
        labels = {"column_axis": column_axis}
        return self._set_fitted_model(
            _core.fit_plane_waves(points, values, weights, options, labels)
        )

    def fit_many(
        self,
        x: ArrayLike | Sequence[ArrayLike],
        ys: Iterable[ArrayLike],
        sample_weights: Iterable[ArrayLike] | None = None,
    ) -> list[Self]:
        """Return a fitted copy for each y of `ys`, running the fits in parallel.

        x is one NumPy array of points for all, or a Python list that holds an array for each.
        """
        values = list(ys)
        is_shared = not isinstance(x, list | tuple) or not x or np.ndim(x[0]) == 0
        points: list[Any] = [x] * len(values) if is_shared else list(cast("list[Any]", x))
        weights = [None] * len(values) if sample_weights is None else list(sample_weights)
        if not len(points) == len(weights) == len(values):
            raise Error(
                f"ys holds {len(values)} data sets, but there are points for {len(points)} and "
                f"weights for {len(weights)}; points that all share must be one NumPy array"
            )
        sets = list(map(_as_samples, points, values, weights))
        models = _core.fit_many(sets, self._make_options(sets[0][0].shape[1])) if sets else []
        return [replace(self)._set_fitted_model(model) for model in models]

    @overload
    def predict(self, x: ArrayLike, return_std: Literal[False] = False) -> NDArray[Any]: ...
    @overload
    def predict(
        self, x: ArrayLike, return_std: Literal[True]
    ) -> tuple[NDArray[Any], NDArray[Any]]: ...
    def predict(
        self, x: ArrayLike, return_std: bool = False
    ) -> NDArray[Any] | tuple[NDArray[Any], NDArray[Any]]:
        """Return the field at points x, with the type and the axes that y had.

        With `return_std`, also return its standard errors, without the noise of a new measurement.
        For complex y, their real and imaginary parts are the errors of the field's two parts.
        """
        model, points = self._get_fitted_model(), as_matrix("x", x, real=True)
        parts = model.predict_parts(points, self.threads or 0)
        field = parts if self._is_real else parts.view(np.complex128)
        field = match_y_axes(field, column_axis=self._column_axis)
        if not return_std:
            return field
        errors = take_real_if(self._is_real, model.predict_stderr(points, self.threads or 0))
        return field, errors.reshape(field.shape)

    def gradient(self, x: ArrayLike) -> NDArray[Any]:
        """Return the field's derivatives: the axes of `predict`, then one for the coordinates."""
        derivatives = self._get_fitted_model().gradient(
            as_matrix("x", x, real=True), self.threads or 0
        )
        shape = (len(derivatives), *self.coef_.shape[1:], self.n_features_in_)
        return take_real_if(self._is_real, derivatives).reshape(shape)

    def score(self, x: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², the fraction of the variance of y that is explained, over all columns."""
        values = as_matrix("y", y)
        predicted = as_matrix("prediction", self.predict(x))
        if values.shape != predicted.shape:
            raise Error(f"y has the shape {values.shape}, but predictions have {predicted.shape}")
        if not np.isfinite(values).all():
            raise Error("y must be finite")
        weight = as_weights("sample_weight", sample_weight, len(values))
        return compute_r2_score(values, predicted, weight)

    def draw(self, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Drawing:
        """Return plots for a notebook, with data and residual if x and y are given."""
        return draw_samples(self._get_fitted_model(), x, y, self.threads)

    @property
    def directions_(self) -> NDArray[Any]:
        try:
            directions = self._get_fitted_model().directions()
        except NotFittedError:
            raise
        except Error as error:
            raise AttributeError(str(error)) from None
        return take_real_if(np.isrealobj(self.wavevectors_), directions)

    @property
    def convention_(self) -> str:
        return self._get_fitted_model().convention()

    def _get_wave_terms(self) -> dict[str, dict[str, NDArray[np.float64]]]:
        model = self._get_fitted_model()
        if not self._terms:
            self._terms.update(model.terms())
        return self._terms

    def _make_options(self, dim: int) -> dict[str, Any]:
        options = {
            name: value.item() if isinstance(value, np.generic) else value
            for name in self.__dataclass_fields__
            if (value := getattr(self, name)) is not None
        }
        for name in options.keys() & {"wavenumber", "frequency", "origin", "band"}:
            numbers = np.atleast_1d(as_numbers(name, options[name], real=True))
            if numbers.size == 0:
                raise Error(f"{name} is empty")
            options[name] = numbers.tolist()
        if self.start is not None:
            start = as_numbers("start", self.start).astype(np.complex128)
            # One axis lists frequencies on a line, and is a single wave in more dimensions.
            waves = np.atleast_2d(start) if dim > 1 else np.atleast_1d(start)
            options["start"] = as_matrix("start", waves)
        if self.frozen is not None:
            frozen = np.asarray(self.frozen)
            if frozen.dtype != bool:
                raise Error("frozen must be True, False, or one such flag for each wave of start")
            if self.start is None and frozen.any():
                raise Error("frozen needs start")
            count = len(options.get("start", ()))
            options["frozen"] = (frozen if frozen.ndim else frozen.repeat(count)).tolist()
        return options

    def _set_fitted_model(self, model: _core.PlaneWaveModel) -> Self:
        fields = model.fields()
        self._model = model
        self._terms: dict[str, dict[str, NDArray[np.float64]]] = {}
        self._is_free = not fields["wavenumber"]
        self._is_real: bool = fields["is_real"]
        self._column_axis: bool = model.labels()["column_axis"]
        self.wavevectors_ = take_real_if(not fields["evanescent"], fields["wavevectors"])
        self.wavevector_stderr_ = take_real_if(
            not fields["evanescent"], fields["wavevector_stderr"]
        )
        self.coef_ = match_y_axes(fields["coef"], column_axis=self._column_axis)
        self.intercept_ = match_y_axes(
            np.array([fields["intercept"]]), column_axis=self._column_axis
        )[0]
        self.origin_: NDArray[np.float64] = np.array(fields["origin"])
        self.n_waves_: int = self.wavevectors_.shape[0]
        self.n_features_in_: int = self.wavevectors_.shape[1]
        self.speed_: float | None = fields["speed"] or None
        self.speed_stderr_: float | None = fields["speed_stderr"] if self.speed_ else None
        self.summary_ = Summary(fields["summary"])
        return self


def _as_samples(
    x: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[NDArray[np.float64], NDArray[Any], NDArray[np.float64] | None, bool]:
    points, values = as_matrix("x", x, real=True), as_numbers("y", y)
    weights = as_weights("sample_weight", sample_weight, len(points))
    return points, as_matrix("y", values), weights, values.ndim == 2


def plane_waves_from_model(model: _core.PlaneWaveModel) -> PlaneWaves:
    """Wrap a loaded model. Of the options, only `wavenumber` is restored."""
    wavenumber = model.fields()["wavenumber"]
    shared = len(set(wavenumber)) == 1
    return PlaneWaves(wavenumber[0] if shared else wavenumber or None)._set_fitted_model(model)
