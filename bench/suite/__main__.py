"""Times every feature beside its fastest peer, and prints one Markdown table."""

import argparse
import contextlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean

from timing import require_one_thread

from .row import BUILD, Row, run_process

# Each part, and the variable that names the environment of its peers if they have their own.
PARTS = {
    "known": None,
    "free": None,
    "damped": None,
    "predict": None,
    "reading": None,
    "separable": None,
    "learning": "PEERS_PREFIX",
    "pde": "NGSOLVE_PREFIX",
    "kernels": None,
    "growth": None,
}
PAGE = Path(__file__).resolve().parents[2] / "docs/benchmarks.md"
START, END = "<!-- bench/all.sh writes from here -->", "<!-- to here -->"


def run_part(name: str) -> tuple[list[Row], bool]:
    """The rows that the part made, and whether it reached its end."""
    prefix, environment = PARTS[name], dict(os.environ)
    if prefix == "PEERS_PREFIX":  # That environment's own BLAS, MKL, slows both sides on AMD.
        directory = run_process("pkg-config", "--variable=libdir", "openblas").strip()
        environment["LD_PRELOAD"] = f"{directory}/libopenblas.so.0"
    python = f"{os.environ[prefix]}/bin/python" if prefix else sys.executable
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        arguments = [python, "-m", "suite", "--inside", name]
        done = subprocess.run(arguments, env=environment, cwd=scratch, stdout=sys.stderr)
        with (
            contextlib.suppress(EOFError, FileNotFoundError),
            Path(scratch, "rows").open("rb") as f,
        ):
            while True:
                rows.append(pickle.load(f))
    return rows, done.returncode == 0


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 10 else f"{value:.2g}"


def is_loss(row: Row) -> bool:
    return row.ratio < (1 if row.min_ratio is None else row.min_ratio) or not row.is_accurate


def format_row(row: Row) -> str:
    times = [format_number(1e3 * t) if t else "" for t in (row.python, row.cpp, row.command)]
    ratio = f"**{format_number(row.ratio)}**" if is_loss(row) else format_number(row.ratio)
    ratio += (
        ""
        if row.min_ratio is None
        else f" (goal {format_number(row.min_ratio)})"
        if row.min_ratio
        else " (no goal)"
    )
    errors = ", ".join(f"{e:.1e}" for e in (row.error, row.peer.error) if e is not None)
    cells = [row.job, *times, row.peer.name, format_number(1e3 * row.peer.seconds), ratio, errors]
    return f"| {' | '.join(cells)} |"


def describe_hardware() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu)
    kernels = os.environ.get("OPENBLAS_CORETYPE", "its own choice of")
    return (
        f"{name[1] if name else os.uname().machine}{' with AVX-512' * ('avx512f' in cpu)}, "
        f"{os.cpu_count()} cores; one thread and OpenBLAS with {kernels} kernels for everyone"
    )


def format_report(rows: list[Row], failed: list[str]) -> str:
    lines = [f"Measured on {describe_hardware()}.", ""]
    if ratios := [row.ratio for row in rows if row.min_ratio is None]:
        lines += [
            f"Over {len(ratios)} whole jobs, the geometric mean of the ratio is "
            f"**{geometric_mean(ratios):.1f}**. spanfit is at least twice as fast in "
            f"{sum(r >= 2 for r in ratios)}, and slower in {sum(r < 1 for r in ratios)}.",
            "",
        ]
    lines += ["| Job | Python, ms | C++, ms | Command, ms | Peer | Peer, ms | Ratio | Errors |"]
    lines += ["|---" * 8 + "|", *map(format_row, rows), "", "### Losses", ""]
    causes: dict[str, list[str]] = {}
    for row in filter(is_loss, rows):
        cause = row.cause if row.is_accurate else "Less accurate than the peer."
        causes.setdefault(cause, []).append(f"*{row.job}*")
    lines += [f"- {'; '.join(jobs)}. {cause}" for cause, jobs in causes.items()] or ["None."]
    lines += [f"- The part `{name}` failed, so rows are missing." for name in failed]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/all.sh", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, help="run these parts alone")
    parser.add_argument("--write", action="store_true", help="put the table in docs/benchmarks.md")
    parser.add_argument("--scaling", action="store_true", help="then time threads and ranks")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    require_one_thread()
    if arguments.inside:
        with open("rows", "wb", buffering=0) as file:
            for row in import_module(f"suite.{arguments.inside}").generate_rows():
                pickle.dump(row, file)
        return
    if arguments.write and arguments.only:
        parser.error("--write needs the whole table, so leave out --only")
    rows, failed = [], []
    for name in arguments.only or PARTS:
        start = time.perf_counter()
        made, finished = run_part(name)
        rows += made
        failed += [] if finished else [name]
        print(f"{name}: {len(made)} rows in {time.perf_counter() - start:.0f} s", file=sys.stderr)
    text = format_report(rows, failed)
    print(text)
    if arguments.write:
        before, rest = PAGE.read_text().split(START)
        PAGE.write_text(f"{before}{START}\n{text}\n\n{END}{rest.split(END)[1]}")
    if arguments.scaling:
        script = Path(__file__).parents[1] / "scaling.py"
        print(f"\n{run_process(sys.executable, script, '--command', BUILD / 'bin/spanfit')}")
    sys.exit(bool(failed) or not all(row.is_accurate for row in rows))


main()
