"""Scores `fit_separable` on NIST's datasets, given the directory of their .dat files."""

import argparse
import itertools
from pathlib import Path

import numpy as np
from numpy import exp
from support.nist import FORMS, read_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--trials", type=int, default=20, help="perturbed starts for each start")
    parser.add_argument("--spread", type=float, default=0.1, help="their relative deviation")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    print("set        digits  of errors  steps (restarts) by start   perturbed: solved, flagged")
    totals = np.zeros(2, int)
    for name in FORMS:
        case = read_dataset(arguments.directory, name)
        fits = [case.fit(start, analytic) for analytic in (True, False) for start in case.starts]
        digits = np.min([case.digits(fit) for fit in fits], axis=0)
        counts = np.zeros(2, int)
        for start, trial in itertools.product(case.starts, range(arguments.trials)):
            fit = case.fit(start * exp(rng.normal(0, arguments.spread, len(start))), trial % 2 == 0)
            solved = case.digits(fit)[0] >= 6
            counts += solved, not solved and bool(fit.summary.notes)
        totals += counts
        steps = " ".join(f"{fit.summary.iterations:3} ({fit.summary.restarts})" for fit in fits)
        print(f"{name:9} {digits[0]:6.1f} {digits[1]:6.1f}   {steps}   {counts[0]:3} {counts[1]:3}")
    trials = 2 * arguments.trials * len(FORMS)
    print(f"Of {trials} perturbed starts {totals[0]} were solved; {totals[1]} misses had a note.")


if __name__ == "__main__":
    main()
