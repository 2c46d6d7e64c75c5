"""How often default options recover planted waves, and how near the Cramér-Rao bound they come."""

import argparse
from functools import partial

from support import problems
from support.recovery import count_empty_fits_on_noise, measure_noisy_angles, measure_recovery


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=100)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    kinds = {
        f"{family}, {n_waves} waves": partial(
            problems.make_family_case, family=family, n_waves=n_waves
        )
        for family in problems.FAMILIES
        for n_waves in (4, 8, 16)
    }
    for name, make in (kinds | problems.OTHER_KINDS).items():
        recovered, worst, seconds = measure_recovery(make, seeds)
        print(f"{name:24} {recovered}/{len(seeds)}, error <= {worst:.0e}, {1e3 * seconds:.2f} ms")
    for snr_db in (20, 0, -5):
        right, ratio = measure_noisy_angles(snr_db, seeds)
        print(f"{snr_db:3} dB: right count in {right}/{len(seeds)}, RMSE {ratio:.3f} of the bound")
    for dim, wavenumber in ((2, 20.0), (1, None), (2, None)):
        empty_count = count_empty_fits_on_noise(seeds, dim, wavenumber)
        print(f"noise in {dim}D, wavenumber {wavenumber}: no wave in {empty_count}/{len(seeds)}")


if __name__ == "__main__":
    main()
