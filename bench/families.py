"""How near default encoders come to the best possible basis, and what the textbook recipes give."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from support.families import (
    LARGE_FAMILIES,
    TEXTBOOK,
    compute_gram_error,
    fit_textbook_recipe,
    measure_bumps,
    measure_large_family,
    measure_tecator,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the directory of measured data")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    figures = [measure_bumps(seed) for seed in seeds]
    for name in figures[0]:
        print(f"bumps, {name}: at worst {max(each[name] for each in figures):.4g}")
    kinds = {name: partial(measure_large_family, name) for name in LARGE_FAMILIES}
    for name, run in (kinds | {"tecator": partial(measure_tecator, arguments.directory)}).items():
        ratio, seconds = np.max([run(seed) for seed in seeds], axis=0)
        print(f"{name}: at worst {ratio:.3f} times the floor, in {seconds:.3f} s")
    for name in TEXTBOOK:
        encoders = [fit_textbook_recipe(name, seed) for seed in seeds]
        mse, gram = np.median(
            [[each.summary_.mse, compute_gram_error(each)] for each in encoders], axis=0
        )
        print(f"textbook, {name}: median training MSE {mse:.2e}, Gram error {gram:.2f}")


if __name__ == "__main__":
    main()
