"""Multichannel WAV files, synthesised with known directions and speed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import wavfile
from test_command import format_csv, parse_wave_table

RATE = 16000
SPEED = 343.0
SENSORS = np.random.default_rng(4).uniform(-0.15, 0.15, (8, 3))
FIT = ("fit", "take.wav", "--positions", "mics.csv")


def propagate_to_sensors(signal, azimuth, elevation):
    """(samples, sensors): those nearer the source hear it earlier."""
    a, e = np.radians([azimuth, elevation])
    lead = SENSORS @ [np.cos(e) * np.cos(a), np.cos(e) * np.sin(a), np.sin(e)] / SPEED
    shift = np.exp(2j * np.pi * np.outer(np.fft.rfftfreq(len(signal), 1 / RATE), lead))
    return np.fft.irfft(np.fft.rfft(signal)[:, np.newaxis] * shift, axis=0)


@pytest.fixture
def record(tmp_path):
    def write(sound, dtype=np.int16):
        sound = sound + 1e-3 * np.random.default_rng(5).normal(size=sound.shape)
        scale = 32767 if dtype == np.int16 else 1
        wavfile.write(tmp_path / "take.wav", RATE, (scale * sound).astype(dtype))

    (tmp_path / "mics.csv").write_text(format_csv("x,y,z", SENSORS))
    return write


@pytest.fixture
def noise():
    return 0.1 * np.random.default_rng(6).normal(size=(2, 2 * RATE))


@pytest.mark.parametrize(("flags", "dtype"), [([], np.int16), (["--speed", SPEED], np.float32)])
def test_two_noise_sources(command, record, noise, flags, dtype):
    record(
        propagate_to_sensors(noise[0], 50, 20) + propagate_to_sensors(0.5 * noise[1], -120, -10),
        dtype,
    )
    result = command.json(*FIT, *flags)
    assert_allclose(parse_wave_table(result, "azimuth_deg"), [50, -120], atol=0.2)
    assert_allclose(parse_wave_table(result, "elevation_deg"), [20, -10], atol=0.2)
    assert result["speed"] == pytest.approx(SPEED, rel=2e-3)
    assert "directions point towards the sources" in result["input_notes"][-1]


def test_a_tone_between_bins_keeps_its_frequency(command, record):
    record(propagate_to_sensors(0.5 * np.cos(2 * np.pi * 503 * np.arange(RATE) / RATE), 170, 0))
    result = command.json(*FIT)
    assert_allclose(np.array(result["labels"]["key_values"])[:, 0], 503, atol=0.01)
    assert_allclose(parse_wave_table(result, "azimuth_deg"), [170], atol=0.1)
    assert result["speed"] == pytest.approx(SPEED, rel=1e-3)


def test_a_short_burst_in_a_long_recording(command, record, noise):
    signal = np.zeros(20 * RATE)
    signal[200_000:200_400] = noise[0, :400]
    record(propagate_to_sensors(signal, -30, 45))
    assert parse_wave_table(command.json(*FIT, "-c", SPEED), "azimuth_deg")[0] == pytest.approx(
        -30, abs=0.5
    )


def test_the_frequency_range_chooses_the_source(command, record):
    low, high = 0.3 * np.cos(2 * np.pi * np.outer([500, 1500], np.arange(RATE) / RATE))
    record(propagate_to_sensors(low, 10, 0) + propagate_to_sensors(high, 100, 0))
    result = command.json(*FIT, "-c", SPEED, "--frequency-range", 1000, 2000)
    assert_allclose(parse_wave_table(result, "azimuth_deg"), [100], atol=0.1)
    assert_allclose(parse_wave_table(result, "rms_amplitude"), [0.3], rtol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_framing_adds_no_spurious_wave_to_a_loud_source(command, record, seed):
    rng = np.random.default_rng(seed)
    record(propagate_to_sensors(0.1 * rng.normal(size=2 * RATE), rng.uniform(-180, 180), 20))
    assert len(parse_wave_table(command.json(*FIT, "-c", SPEED), "azimuth_deg")) == 1


def test_channels_are_numbered_and_dropped(command, record, noise, tmp_path):
    sound = propagate_to_sensors(noise[0], 50, 20)
    sound[:, 2] = noise[1]
    record(sound)
    (tmp_path / "mics.csv").write_text(
        format_csv("channel,x,y,z", np.arange(8, 0, -1), SENSORS[::-1])
    )
    result = command.json(*FIT, "-c", SPEED, "--drop", "channel=3")
    assert result["summary"]["n_samples"] == 7
    assert_allclose(parse_wave_table(result, "azimuth_deg"), [50], atol=0.1)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("take.wav", lambda data: data[: len(data) // 2], "take.wav: the recording is truncated"),
        ("take.wav", lambda data: data[:20], "take.wav: cannot be read as audio"),
        ("take.wav", lambda data: b"x,y\n0,1\n" * 9, "take.wav: cannot be read as audio"),
        ("take.wav", lambda data: data[:44] + bytes(len(data) - 44), "silent"),
        ("mics.csv", lambda data: data + b"1,1,1\n", "8 channel(s), but there are 9 positions"),
        ("mics.csv", lambda data: data + b"1,,1\n", "line 10: a cell is missing"),
    ],
)
def test_bad_files(command, record, noise, tmp_path, name, change, message):
    record(propagate_to_sensors(noise[0], 0, 0))
    (tmp_path / name).write_bytes(change((tmp_path / name).read_bytes()))
    assert message in command.error(*FIT, "-o", "m")


def test_bad_flags(command, record, noise):
    record(propagate_to_sensors(noise[0], 0, 0))
    assert "needs --positions" in command.error("fit", "take.wav")
    assert "no bin lies between" in command.error(*FIT, "--frequency-range", 9000, 9500)
    assert "less than a frame" in command.error(*FIT, "--frame-length", 65536)
