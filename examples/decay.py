"""Fit two decay rates and a baseline to five curves that share the rates."""

import numpy as np

import spanfit


def evaluate_decays(t: np.ndarray, rates: np.ndarray) -> np.ndarray:
    return np.exp(-np.outer(t, [*rates, 0]))


rng = np.random.default_rng(0)
t = np.linspace(0, 5, 200)
curves = evaluate_decays(t, np.array([0.8, 4.0])) @ rng.uniform(0.5, 2, (3, 5))
curves += 1e-3 * rng.normal(size=curves.shape)

fit = spanfit.fit_separable(evaluate_decays, [0.3, 10], t, curves, bounds=(0, np.inf))
for rate, error in zip(fit.theta, fit.theta_stderr, strict=True):
    print(f"rate {rate:.4f} ± {error:.4f}")
print(fit.summary.stop_reason)
