"""Basis-to-basis operators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._core import Error
from ._encoder import FunctionEncoder, convert_training_options
from ._estimator import Estimator, Summary
from ._functions import Floats, FunctionsLike, as_functions, as_points
from ._model import Model
from ._report import Drawing, check_all_or_none


@dataclass(eq=False, repr=False)
class Operator(Estimator, Model[_core.OperatorModel]):
    """A map from one family of functions to another: encode, map the coefficients, decode.

    Parameters
    ----------
    n_basis
        The maximum number of basis functions for (inputs, outputs), or one number for both.
    mapping
        "linear": a matrix, in closed form. "network": a tanh network alone. "auto": linear, plus
        a network correction if that significantly reduces the validation error.
    hidden
        Widths of the network's hidden layers. None: one layer, as wide as the data support.
    max_steps
        The maximum number of gradient steps. Early stopping usually ends the training sooner.
    ridge
        λ in Σ ‖La - b‖² + λ‖L‖² for the linear map L. None: by leave-one-out cross-validation.
    random_state
        The seed of the initial weights and of the validation split.
    threads
        None: every core, or OMP_NUM_THREADS if that is set.
    verbose
        Whether `fit` writes its decision log to `sys.stderr`.

    Attributes
    ----------
    input_encoder_, output_encoder_
        The two orthonormal bases, as `FunctionEncoder`s.
    matrix_, offset_
        Output coefficients are `matrix_ @ a + offset_`, plus the network if there is one.
    singular_values_
        Of the closed-form linear map, between the L2 norms of the two domains, largest first.
    summary_
    """

    n_basis: int | tuple[int, int] = (16, 16)
    mapping: Literal["auto", "linear", "network"] = "auto"
    hidden: int | tuple[int, ...] | list[int] | None = None
    max_steps: int | None = None
    ridge: float | None = None
    random_state: int | None = 0
    threads: int | None = None
    verbose: bool = False

    def fit(
        self,
        x_in: FunctionsLike,
        inputs: FunctionsLike,
        x_out: FunctionsLike,
        outputs: FunctionsLike,
        *,
        input_encoder: FunctionEncoder | None = None,
        output_encoder: FunctionEncoder | None = None,
        progress: Callable[[str, int, float], object] | None = None,
    ) -> Self:
        """Learn from pairs of functions. Each side is given as to `FunctionEncoder.fit`.

        A fitted encoder is used as that side's basis. `progress(stage, step,
        mse)` is called during training, with the stage "inputs", "outputs" or "map"; if it
        raises, the model is unchanged.
        """
        if progress is not None and not callable(progress):
            raise Error("progress must be a function of the stage, the step and the error")
        bases = (
            _get_encoder_model("input_encoder", input_encoder),
            _get_encoder_model("output_encoder", output_encoder),
        )
        input_set = as_functions(x_in, inputs, names=("x_in", "inputs"))
        output_set = as_functions(x_out, outputs, names=("x_out", "outputs"))
        labels = {"column_axis": output_set.space.output_axis}
        options = self._make_options()
        return self._set_fitted_model(
            _core.fit_operator(
                input_set.arrays, output_set.arrays, options, labels, *bases, progress
            )
        )

    def predict(self, x_in: FunctionsLike, inputs: FunctionsLike, x_out: FunctionsLike) -> Any:
        """Return the predicted outputs at `x_out`, shaped as by `FunctionEncoder.decode`."""
        model = self._get_fitted_model()
        space = self.output_encoder_._space
        input_set = as_functions(x_in, inputs, None, self.input_encoder_._space, ("x_in", "inputs"))
        points = as_points(x_out, input_set.count, space.dim, "x_out")
        values = model.predict(input_set.arrays, points.x, points.offsets, self.threads or 0)
        return points.unflatten(values, space, single=input_set.single)

    def score(
        self,
        x_in: FunctionsLike,
        inputs: FunctionsLike,
        x_out: FunctionsLike,
        outputs: FunctionsLike,
    ) -> float:
        """Return R² of the predicted outputs, over all their samples."""
        self._get_fitted_model()
        space = self.output_encoder_._space
        output_set = as_functions(x_out, outputs, None, space, ("x_out", "outputs"))
        coef = np.atleast_2d(self.map_coefficients(self.input_encoder_.encode(x_in, inputs)))
        if len(coef) != output_set.count:
            raise Error(f"there are {len(coef)} inputs but {output_set.count} outputs")
        return self.output_encoder_._score_coefficients(coef, output_set)

    def map_coefficients(self, coef: ArrayLike) -> Floats:
        """Map coefficients of `input_encoder_`, one function or many, to `output_encoder_`'s."""
        model = self._get_fitted_model()
        rows, single = self.input_encoder_._as_coefficient_rows("coef", coef)
        mapped = model.apply(rows)
        return mapped.reshape(-1) if single else mapped

    def draw(
        self,
        x_in: FunctionsLike | None = None,
        inputs: FunctionsLike | None = None,
        x_out: FunctionsLike | None = None,
        outputs: FunctionsLike | None = None,
    ) -> Drawing:
        """Return plots for a notebook, with predictions for any pairs of functions."""
        model, input_set, output_set = self._get_fitted_model(), None, None
        if check_all_or_none(x_in=x_in, inputs=inputs, x_out=x_out, outputs=outputs):
            assert not (x_in is None or inputs is None or x_out is None or outputs is None)
            source, target = self.input_encoder_._space, self.output_encoder_._space
            input_set = as_functions(x_in, inputs, None, source, ("x_in", "inputs")).arrays
            output_set = as_functions(x_out, outputs, None, target, ("x_out", "outputs")).arrays
        return Drawing(_core.draw_operator(model, self.threads or 0, input_set, output_set))

    @classmethod
    def _from_model(cls, model: _core.OperatorModel) -> Self:
        """Restore `n_basis`. The other options are not saved."""
        loaded = cls()._set_fitted_model(model)
        return loaded.set_params(n_basis=loaded.matrix_.shape[::-1])

    def _make_options(self) -> dict[str, Any]:
        options = convert_training_options(self.get_params())
        sizes = np.array(options.pop("n_basis"), dtype=object)
        if sizes.shape not in ((), (2,)):
            raise Error(f"n_basis must be one number or two, not {self.n_basis!r}")
        options["n_basis_in"], options["n_basis_out"] = np.broadcast_to(sizes, 2).tolist()
        return options

    def _set_fitted_model(self, model: _core.OperatorModel) -> Self:
        fields = model.fields()
        self._model = model
        self.input_encoder_ = FunctionEncoder._from_model(fields["input"])
        self.output_encoder_ = FunctionEncoder._from_model(fields["output"])
        self.matrix_: Floats = fields["linear"]
        self.offset_: Floats = np.array(fields["offset"])
        self.summary_ = Summary(fields["summary"])
        self.singular_values_: Floats = np.array(self.summary_.singular_values)
        return self


def _get_encoder_model(name: str, encoder: FunctionEncoder | None) -> _core.EncoderModel | None:
    if encoder is None:
        return None
    if not isinstance(encoder, FunctionEncoder):
        raise Error(f"{name} must be a fitted FunctionEncoder, not {type(encoder).__name__}")
    return encoder._get_fitted_model()
