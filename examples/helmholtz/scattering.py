"""A plane wave scattered by a sound-hard disk: the forward and backward scattered fields."""

import numpy as np

import spanfit

solution = spanfit.solve_helmholtz(
    spanfit.Exterior(spanfit.Disk([0, 0], np.pi / 4)),
    wavenumber=20,
    boundary=spanfit.Neumann(),
    incident=spanfit.PlaneWave([1, 0]),
    tol=1e-8,
)
print(solution)
forward, backward = np.abs(solution.scattered([[3, 0], [-3, 0]]))
print(f"forward {forward:.6f}, backward {backward:.6f}")
