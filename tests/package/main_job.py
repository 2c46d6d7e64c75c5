"""The main job, from an installed package and command, in a directory that holds the examples."""

import json
import runpy
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np

import spanfit

COMMAND = Path(sys.prefix) / "bin" / "spanfit"


def run_command(*arguments):
    return subprocess.check_output([COMMAND, *arguments], text=True)


assert Path(spanfit.__file__).is_relative_to(sys.prefix)
assert COMMAND.read_bytes().startswith(b"\x7fELF")

subprocess.run([sys.executable, "make_field.py", "field.csv"], check=True)
run_command("fit", "field.csv", "--wavenumber", "20", "-o", "field.spanfit")
run_command("predict", "field.spanfit", "field.csv", "-o", "predicted.csv")
x, y, re, im = np.loadtxt("field.csv", delimiter=",", skiprows=1).T
points = np.column_stack([x, y])
saved, fitted = spanfit.load("field.spanfit"), spanfit.PlaneWaves(20).fit(points, re + 1j * im)
assert saved.n_waves_ == fitted.n_waves_ == 3
np.testing.assert_allclose(saved.directions_, fitted.directions_, atol=1e-6)
predicted = np.loadtxt("predicted.csv", delimiter=",", skiprows=1)
np.testing.assert_allclose(predicted[:, 2:] @ [1, 1j], saved.predict(points), atol=1e-9)
runpy.run_path("ring_down.py", run_name="__main__")

# These two reach the libraries for problem files and for sound.
run_command("solve", "helmholtz/interior.toml", "-o", "interior.spanfit")
assert spanfit.load("interior.spanfit").summary.status == "converged"
microphones = np.random.default_rng(0).uniform(-0.3, 0.3, (8, 2))
np.savetxt("mics.csv", microphones, delimiter=",", header="x,y", comments="")
delayed = np.arange(8000)[:, None] / 8000 + microphones @ [0.6, 0.8] / 343
with wave.open("take.wav", "wb") as sound:
    sound.setparams((8, 2, 8000, 0, "NONE", ""))
    sound.writeframes((9000 * np.sin(2 * np.pi * 700 * delayed)).astype("<i2").tobytes())
heard = run_command("fit", "take.wav", "--positions", "mics.csv", "-o", "take.spanfit", "--json")
assert json.loads(heard)["summary"]["n_samples"] == 8
np.testing.assert_allclose(spanfit.load("take.spanfit").directions_[0], [0.6, 0.8], atol=1e-3)
