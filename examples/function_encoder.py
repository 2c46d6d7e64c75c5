"""Examples of function encoders on a family of Gaussian bumps."""

import numpy as np

import spanfit

rng = np.random.default_rng(0)
x = np.linspace(0, 2 * np.pi, 100)


def make_bumps(count, centres=(np.pi / 2, 3 * np.pi / 2), widths=(0.5, 1.5), heights=(0.5, 1.5)):
    centre, width, height = (
        rng.uniform(*limits, (count, 1)) for limits in (centres, widths, heights)
    )
    return height * np.exp(-((x - centre) ** 2) / (2 * width**2))


def compute_error(encoder, functions, **options):
    """Return the relative RMS error of functions that are encoded and then decoded."""
    decoded = encoder.decode(encoder.encode(x, functions, **options), x)
    return np.linalg.norm(decoded - functions) / np.linalg.norm(functions)


def print_table(title, values):
    print(title)
    for name, value in values.items():
        print(f"  {name!s:<32}{value:.1e}")
    return values


train, test = make_bumps(500), make_bumps(100)
learned = spanfit.FunctionEncoder(n_basis=8).fit(x, train)
adam_trained = spanfit.FunctionEncoder(n_basis=8, training="adam").fit(x, train)
fixed = {
    kind: spanfit.FunctionEncoder(n_basis=8, basis=kind).fit(x, train)
    for kind in ("fourier", "polynomial", "rbf")
}

bases = print_table(
    "Eight functions: a learned basis is more accurate than a fixed one",
    {
        name: compute_error(e, test)
        for name, e in (fixed | {"adam": adam_trained, "learned": learned}).items()
    },
)

methods = print_table(
    "Monte Carlo coefficients are valid only for an orthonormal basis",
    {
        "adam, least squares": compute_error(adam_trained, test),
        "adam, Monte Carlo": compute_error(adam_trained, test, method="monte_carlo"),
        "orthonormalised, Monte Carlo": compute_error(
            adam_trained.orthonormalized(), test, method="monte_carlo"
        ),
    },
)

trimmed = print_table(
    "The basis is ordered by importance, so trimming needs no training",
    {size: compute_error(learned.trim(size), test) for size in (8, 6, 4, 2)},
)
print(f"  {learned.trim(tolerance=0.05).n_basis_} functions approximate the family to 5%")

f, g = test[:2]
a, b = learned.encode(x, f), learned.encode(x, g)
linearity = print_table(
    "Arithmetic on coefficients is arithmetic on functions",
    {
        "2f - 3g against 2a - 3b": np.abs(learned.encode(x, 2 * f - 3 * g) - (2 * a - 3 * b)).max(),
        "inner product against the sum": abs(learned.inner_product(a, b) - f @ g * (x[1] - x[0])),
    },
)

transfer = print_table(
    "Outside the training range: the span transfers, but new shapes are not in it",
    {
        "ten times higher": compute_error(learned, make_bumps(100, heights=(5, 15))),
        "differences of two bumps": compute_error(learned, make_bumps(100) - make_bumps(100)),
        "wider": compute_error(learned, make_bumps(100, widths=(1.5, 2.5))),
        "at the edge": compute_error(learned, make_bumps(100, centres=(0, 1))),
        "narrower": compute_error(learned, make_bumps(100, widths=(0.15, 0.3))),
    },
)
