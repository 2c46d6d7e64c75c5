"""Find the frequencies and decay rates of a ringing signal that was sampled at irregular times."""

import numpy as np

import spanfit

rng = np.random.default_rng(0)
t = rng.uniform(0, 2, 600)
signal = np.exp(-1.5 * t) * np.cos(2 * np.pi * 12 * t) + 0.4 * np.cos(2 * np.pi * 31 * t + 1)

model = spanfit.PlaneWaves().fit(t, signal + 1e-4 * rng.normal(size=t.size))
for k, c in zip(model.wavevectors_[:, 0], model.coef_, strict=True):
    print(f"{k.real / (2 * np.pi):.2f} Hz, decay {abs(k.imag):.2f} per s, amplitude {abs(c):.2f}")
