"""Accuracy on measured sensor arrays, and on diffuse fields against kernel regression."""

import argparse
from pathlib import Path

from support.arrays import (
    fit_infrasound,
    measure_loudspeaker_errors,
    measure_planar_errors,
    measure_room_errors,
    measure_synthetic_errors,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the directory of measured data")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    directory, seed = arguments.directory, arguments.seed
    print("loudspeaker azimuth errors:", measure_loudspeaker_errors(directory).round(2))
    print("planar array errors:", measure_planar_errors(directory).round(2))
    print("infrasound back azimuth and speed: {:.2f}, {:.1f}".format(*fit_infrasound(directory)))
    for frequency in (250, 500, 1000, 2000):
        print(
            f"room at {frequency} Hz, ours and kernel:",
            measure_room_errors(directory, frequency, seed).round(2),
        )
    for n_samples, k in ((60, 10.0), (150, 10.0), (300, 15.0), (300, 5.0)):
        errors = measure_synthetic_errors(n_samples, k, -15, range(seed, seed + 8))
        print(f"three waves over diffuse, {n_samples} samples, k = {k}:", errors.round(2))


if __name__ == "__main__":
    main()
