"""Write three noisy plane waves of wavenumber 20, sampled at scattered points, to a CSV file."""

import sys

import numpy as np

DEGREES = np.array([30.0, 41.0, -115.0])
AMPLITUDES = np.array([1.0, 0.5, 0.25])

rng = np.random.default_rng(0)
points = rng.uniform(-1, 1, (500, 2))
directions = np.stack([np.cos(np.radians(DEGREES)), np.sin(np.radians(DEGREES))])
field = np.exp(20j * points @ directions) @ AMPLITUDES
field += 0.01 * (rng.normal(size=500) + 1j * rng.normal(size=500))

table = np.column_stack([points, field.real, field.imag])
np.savetxt(sys.argv[1], table, delimiter=",", header="x,y,re,im", comments="")
print(f"Wrote waves at {DEGREES} degrees, of amplitudes {AMPLITUDES}, to {sys.argv[1]}")
