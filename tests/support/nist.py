"""NIST's Statistical Reference Datasets for nonlinear regression, written as separable models."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import cos, exp, pi, sin

import spanfit

Terms = Callable[[np.ndarray, np.ndarray], list]


@dataclass
class Form:
    """One way to write a model. Parameters are numbered from 1, as NIST's b1, b2, ... are."""

    linear: list[int]
    terms: Terms
    offset: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    alike: tuple[tuple[int, ...], ...] = ()  # Groups of parameters that may swap.
    even: tuple[int, ...] = ()  # Parameters whose sign does not matter.


def make_rational_form(degree: int) -> Form:
    def terms(x: np.ndarray, t: np.ndarray) -> list:
        below = 1 + sum(t[k] * x ** (k + 1) for k in range(degree))
        return [x**k / below for k in range(degree + 1)]

    return Form(list(range(1, degree + 2)), terms)


def evaluate_peak(x: np.ndarray, centre: float, width: float) -> np.ndarray:
    return exp(-(((x - centre) / width) ** 2))


GAUSS = Form(
    [1, 3, 6],
    lambda x, t: [exp(-t[0] * x), evaluate_peak(x, *t[1:3]), evaluate_peak(x, *t[3:])],
    alike=((3, 4, 5), (6, 7, 8)),
    even=(5, 8),
)
LANCZOS = Form([1, 3, 5], lambda x, t: [exp(-k * x) for k in t], alike=((1, 2), (3, 4), (5, 6)))
RISE = Form([1], lambda x, t: [1 - exp(-t[0] * x)])
FORMS = {
    "Bennett5": Form([1], lambda x, t: [(t[0] + x) ** (-1 / t[1])]),
    "BoxBOD": RISE,
    "DanWood": Form([1], lambda x, t: [x ** t[0]]),
    "ENSO": Form(
        [1, 2, 3, 5, 6, 8, 9],
        lambda x, t: [x**0] + [f(2 * pi * x / period) for period in (12, *t) for f in (cos, sin)],
        alike=((4, 5, 6), (7, 8, 9)),
    ),
    "Eckerle4": Form([1], lambda x, t: [evaluate_peak(x, t[1], 2**0.5 * t[0]) / t[0]]),
    "Gauss1": GAUSS,
    "Gauss2": GAUSS,
    "Gauss3": GAUSS,
    "Hahn1": make_rational_form(3),
    "Kirby2": make_rational_form(2),
    "Lanczos1": LANCZOS,
    "Lanczos2": LANCZOS,
    "Lanczos3": LANCZOS,
    "MGH09": Form([1], lambda x, t: [(x**2 + x * t[0]) / (x**2 + x * t[1] + t[2])]),
    "MGH10": Form([1], lambda x, t: [exp(t[0] / (x + t[1]))]),
    "MGH17": Form(
        [1, 2, 3], lambda x, t: [x**0, exp(-x * t[0]), exp(-x * t[1])], alike=((2, 4), (3, 5))
    ),
    "Misra1a": RISE,
    "Misra1b": Form([1], lambda x, t: [1 - (1 + t[0] * x / 2) ** -2]),
    "Misra1c": Form([1], lambda x, t: [1 - (1 + 2 * t[0] * x) ** -0.5]),
    "Misra1d": Form([1], lambda x, t: [t[0] * x / (1 + t[0] * x)]),
    "Nelson": Form([1, 2], lambda x, t: [x[:, 0] ** 0, -x[:, 0] * exp(-t[0] * x[:, 1])]),
    "Rat42": Form([1], lambda x, t: [1 / (1 + exp(t[0] - t[1] * x))]),
    "Rat43": Form([1], lambda x, t: [(1 + exp(t[0] - t[1] * x)) ** (-1 / t[2])]),
    "Roszman1": Form(
        [1, 2], lambda x, t: [x**0, -x], offset=lambda x, t: -np.arctan(t[0] / (x - t[1])) / pi
    ),
    "Thurber": make_rational_form(3),
}


@dataclass
class ReferenceSet:
    form: Form
    x: np.ndarray
    y: np.ndarray
    starts: np.ndarray  # (2, nonlinear parameters)
    certified: np.ndarray
    stderr: np.ndarray
    order: np.ndarray  # Takes (theta, coef) to NIST's order.

    def basis(self, x: np.ndarray, theta: np.ndarray) -> np.ndarray:
        return np.column_stack(self.form.terms(x, theta))

    def fit(self, start: np.ndarray, analytic: bool) -> spanfit.SeparableFit:
        offset = self.form.offset
        return spanfit.fit_separable(
            self.basis,
            start,
            self.x,
            self.y,
            make_complex_step_jacobian(self.basis) if analytic else None,
            offset=offset,
            offset_jacobian=make_complex_step_jacobian(offset) if analytic and offset else None,
        )

    def digits(self, fit: spanfit.SeparableFit) -> tuple[float, float]:
        """The fewest correct digits in the parameters and in their errors."""
        values = np.concatenate([fit.theta, fit.coef])[self.order]
        errors = np.concatenate([fit.theta_stderr, fit.coef_stderr])[self.order]
        for number in self.form.even:
            values[number - 1] = abs(values[number - 1])
        scores = []
        for groups in itertools.permutations(self.form.alike):
            swap = np.arange(len(values))
            swap[np.array(self.form.alike, int).ravel() - 1] = np.array(groups, int).ravel() - 1
            pairs = (values[swap], self.certified), (errors[swap], self.stderr)
            scores.append(tuple(-np.log10(np.abs(a / b - 1).max() + 1e-11) for a, b in pairs))
        return max(scores)


def make_complex_step_jacobian(function: Callable) -> Callable:
    """Derivatives by a complex step, which has no cancellation and so is exact to round-off."""
    step = 1e-60
    return lambda x, theta: np.stack(
        [function(x, theta + 1j * step * unit).imag / step for unit in np.eye(len(theta))], axis=-1
    )


def read_dataset(directory: Path, name: str) -> ReferenceSet:
    text = (directory / f"{name}.dat").read_text()
    table = np.loadtxt(re.findall(r"^\s*b\d+ =(.*)$", text, re.MULTILINE))
    data = np.loadtxt(text.rsplit("Data:", 1)[1].splitlines()[1:])
    form = FORMS[name]
    linear = [number - 1 for number in form.linear]
    nonlinear = [k for k in range(len(table)) if k not in linear]
    y = np.log(data[:, 0]) if name == "Nelson" else data[:, 0]
    order = np.argsort(nonlinear + linear)
    return ReferenceSet(
        form, data[:, 1:].squeeze(), y, table[nonlinear, :2].T, table[:, 2], table[:, 3], order
    )
