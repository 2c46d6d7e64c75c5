"""Default options find planted waves, and nothing in noise."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binom
from support import problems, recovery
from support.planted import compute_angle_errors, plant_weak_wave

import spanfit

SEEDS = range(5000, 5040)
KINDS = (
    {
        f"{family}, {n_waves}": partial(problems.make_family_case, family=family, n_waves=n_waves)
        for family in problems.FAMILIES
        for n_waves in (4, 8, 16)
    }
    | problems.OTHER_KINDS
    | {
        "steep evanescent": partial(problems.make_evanescent_case, max_decay=1.2),
        "3D, k = 6": partial(problems.make_sphere_case, k=6.0),
        "4D": partial(problems.make_sphere_case, k=5.0, dim=4),
        "free, 1D, crowded": partial(problems.make_free_case, dim=1, limit=10.0),
        "free, 2D, crowded": partial(problems.make_free_case, dim=2, limit=4.0),
        "free, 2D, past the mean Nyquist frequency": partial(
            problems.make_free_case, dim=2, limit=90.0
        ),
        "free, 3D": partial(problems.make_free_case, dim=3, limit=20.0),
        "two damped, 2D": partial(problems.make_damped_case, dim=2),
        "60 samples": partial(problems.make_family_case, family="k20", n_waves=6, n_samples=60),
        "50,000 samples": partial(
            problems.make_family_case, family="k20 close", n_waves=12, n_samples=50_000
        ),
    }
)


@pytest.mark.parametrize("kind", KINDS)
def test_planted_waves_are_recovered(kind):
    recovered, worst_error, _ = recovery.measure_recovery(KINDS[kind], SEEDS)
    assert recovered >= len(SEEDS) - 1
    assert worst_error <= 1e-12


@pytest.mark.parametrize("snr_db", [20, 0, -5])
def test_noisy_angles_reach_the_cramer_rao_bound(snr_db):
    right, ratio = recovery.measure_noisy_angles(snr_db, range(5000, 5300))
    assert right >= 0.95 * 300
    assert ratio <= 1.1


@pytest.mark.parametrize(("dim", "wavenumber"), [(2, 20.0), (3, 8.0), (1, None), (2, None)])
def test_noise_gives_no_wave(dim, wavenumber):
    """A one-sided binomial test of the default false_alarm, 0.01."""
    seeds = range(5000, 6000)
    false_alarms = len(seeds) - recovery.count_empty_fits_on_noise(seeds, dim, wavenumber)
    assert false_alarms <= binom.isf(0.005, len(seeds), 0.01)


def test_a_wave_40_db_below_the_noise_is_found_in_a_million_samples():
    problem = plant_weak_wave(np.random.default_rng(5000), 1_000_000)
    found = spanfit.PlaneWaves(20.0).fit(problem.x, problem.y).directions_
    assert compute_angle_errors(np.arctan2(found[:, 1], found[:, 0]), problem.angles).max() < 0.03


@pytest.mark.parametrize(("optimizer", "tolerance"), [("lbfgs", 1e-10), ("adam", 1e-3)])
def test_the_other_optimizers_recover_waves(optimizer, tolerance):
    for seed in range(5):
        case = problems.make_family_case(np.random.default_rng(seed), "k20", 6)
        model = spanfit.PlaneWaves(20.0, optimizer=optimizer).fit(case.x, case.at(case.x))
        assert model.n_waves_ == 6
        distance = np.linalg.norm(model.wavevectors_[:, None] - case.wavevectors, axis=2)
        assert distance.min(axis=0).max() < 20 * tolerance


@pytest.mark.parametrize("seed", range(40))
def test_sixteen_crowded_waves_are_found_in_few_rounds(seed):
    rng, gap = np.random.default_rng(seed), np.radians(5)
    angles = np.cumsum(gap + (2 * np.pi - 16 * gap) * rng.dirichlet(np.ones(16)))
    x = rng.uniform(-1, 1, (512, 2))
    coef = rng.uniform(0.5, 1.5, 16) * np.exp(2j * np.pi * rng.random(16))
    y = np.exp(7.5j * x @ np.stack([np.cos(angles), np.sin(angles)])) @ coef
    model = spanfit.PlaneWaves(7.5).fit(x, y)
    assert model.n_waves_ == 16
    assert len(model.summary_.history) < 25


@pytest.mark.parametrize("seed", [5014, 5024, 5027])
def test_crowded_waves_on_a_line_reach_round_off(seed):
    assert recovery.measure_recovery(KINDS["free, 1D, crowded"], range(seed, seed + 1))[0] == 1


@pytest.mark.parametrize("seed", range(20))
def test_merging_waves_that_cancel_keeps_the_field(seed):
    rng = np.random.default_rng(seed)
    t = np.linspace(-0.5, 1.5, 1500)
    rates = rng.uniform(-10, 10, 3) + [0, 1.5j, 0]
    field = (np.exp(1j * np.outer(t, rates)) @ [3, 2j, 1]).real + 0.5
    model = spanfit.PlaneWaves().fit(t, field + 0.01 * rng.normal(size=len(t)))
    assert np.std(model.predict(t) - field) < 0.005


def test_waves_that_must_cancel_are_noted():
    t = np.linspace(-1, 1, 400)
    noise = 1e-3 * np.random.default_rng(0).normal(size=len(t))
    model = spanfit.PlaneWaves().fit(t, t * np.exp(20j * t) + noise)
    assert model.summary_.relative_residual < 2e-3
    assert any("nearly cancel" in note for note in model.summary_.notes)


@pytest.mark.parametrize("seed", range(8))
def test_clustered_points_lose_no_strong_wave(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, (12, 2))[rng.integers(0, 12, 2500)] + 0.03 * rng.normal(size=(2500, 2))
    field = np.exp(1j * x @ rng.uniform(-60, 60, (2, 3))) @ [1, 0.8, 0.6]
    model = spanfit.PlaneWaves().fit(x, field + 0.01 * rng.normal(size=len(x)))
    assert np.std(model.predict(x) - field) < 0.002


def test_one_nonzero_column_among_many_gets_no_spurious_waves():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (600, 1)), np.zeros((600, 301), complex)
    y[:, 7] = np.exp(1j * x * [40, -130]) @ [1, 0.5] + 0.1 * rng.normal(size=600)
    assert spanfit.PlaneWaves(max_waves=8).fit(x, y).n_waves_ == 2


def test_a_trend_is_noted_and_ranked_by_its_variance():
    t = np.linspace(-1, 1, 500)
    noise = 1e-3 * np.random.default_rng(0).normal(size=len(t))
    model = spanfit.PlaneWaves(evanescent=False).fit(t, np.cos(60 * t) + 0.3 * t**2 + noise)
    assert model.wavevectors_[0, 0] == pytest.approx(60, abs=0.01)
    assert any("trend" in note for note in model.summary_.notes)


def test_a_weak_source_is_rejected_only_under_a_stated_model_error():
    rng = np.random.default_rng(0)
    x, frequency = rng.uniform(-0.5, 0.5, (32, 2)), np.repeat([500.0, 800, 1200, 1500], 6)
    waves = np.exp(2j * np.pi / 343 * x[:, :, np.newaxis] * frequency)
    amplitudes = np.exp(7j * rng.uniform(size=(2, 24))) * [[1], [0.003]]
    y = (waves * amplitudes).sum(axis=1) + 0.003 * rng.normal(size=(32, 24))
    options = {"frequency": frequency, "speed": 343.0}
    assert spanfit.PlaneWaves(**options).fit(x, y).n_waves_ == 2
    assert spanfit.PlaneWaves(**options, model_error=0.01).fit(x, y).n_waves_ == 1
    with pytest.raises(spanfit.Error, match="model_error must be"):
        spanfit.PlaneWaves(model_error=-1.0).fit(x, y)
