"""Basis-to-basis operators: accuracy, the choice of map, files and bad input."""

import pickle
import signal
import time

import numpy as np
import pytest
from support.operator_problems import (
    Pairs,
    compute_mse,
    compute_relative_error,
    make_antiderivative_pairs,
    make_darcy_1d_pairs,
    make_darcy_2d_pairs,
    make_derivative_pairs,
)

import spanfit

GRID = (np.arange(48) + 0.5) / 48
SINES = np.sqrt(2) * np.sin(np.pi * np.outer([1, 2, 3], GRID))  # Orthonormal on GRID.
GAINS = np.array([3.0, 2.0, 0.5])


def make_sine_pairs(count, rng, image=lambda coef: coef * GAINS):
    coef = rng.uniform(-1, 1, (count, 3))
    return Pairs(GRID, coef @ SINES, GRID, image(coef) @ SINES)


def draw(problem, train, seed=0):
    rng = np.random.default_rng(seed)
    return problem(train, rng), problem(200, rng)


@pytest.fixture(scope="module")
def darcy():
    train, test = draw(make_darcy_1d_pairs, 800)
    return spanfit.Operator().fit(*train), train, test


@pytest.mark.parametrize("problem", [make_derivative_pairs, make_antiderivative_pairs])
def test_calculus_at_each_functions_own_points(problem):
    train, test = draw(problem, 200)
    op = spanfit.Operator().fit(*train)
    assert compute_relative_error(op.predict(*test[:3]), test.outputs) <= 1e-6
    assert not op.summary_.has_network


def test_darcy_reaches_its_target_with_sixteen_functions(darcy):
    op, _, test = darcy
    found = op.predict(*test[:3])
    assert compute_mse(found, test.outputs) <= 5e-6
    assert op.summary_.has_network
    assert op.matrix_.shape == (16, 16)
    assert 1 / 3 < op.summary_.held_out_error / compute_relative_error(found, test.outputs) < 3
    for encoder in (op.input_encoder_, op.output_encoder_):
        np.testing.assert_allclose(encoder.gram_, np.eye(16), atol=1e-8)


def test_the_input_encoders_summary_describes_the_chosen_basis(darcy):
    op, train, _ = darcy
    encoder = op.input_encoder_
    back = encoder.decode(encoder.encode(train.x_in, train.inputs), train.x_in)
    assert encoder.summary_.mse == pytest.approx(compute_mse(back, train.inputs), rel=0.05)


def test_each_mapping_has_its_documented_form(darcy):
    _, train, test = darcy
    linear = spanfit.Operator(mapping="linear").fit(*train)
    assert not linear.summary_.has_network
    assert 5e-5 < compute_mse(linear.predict(*test[:3]), test.outputs) < 3e-4
    network = spanfit.Operator(mapping="network", hidden=(32, 48), max_steps=100).fit(*train)
    assert not network.matrix_.any()
    assert compute_mse(network.predict(*test[:3]), test.outputs) < 5e-6


def test_darcy_in_two_dimensions():
    train, test = draw(make_darcy_2d_pairs, 400)
    op = spanfit.Operator(max_steps=100).fit(*train)
    assert compute_mse(op.predict(*test[:3]), test.outputs) < 4e-6


def test_singular_values_and_linearity():
    train, test = draw(make_sine_pairs, 30)
    op = spanfit.Operator(3).fit(*train)
    np.testing.assert_allclose(op.singular_values_, GAINS, rtol=1e-6)
    assert not op.offset_.any()
    assert (
        compute_relative_error(op.predict(GRID, 50 * test.inputs, GRID), 50 * test.outputs) < 1e-6
    )


def test_an_affine_operator_gets_an_offset():
    train, test = draw(lambda count, rng: make_sine_pairs(count, rng, lambda coef: coef + 2), 30)
    op = spanfit.Operator(3, "linear").fit(*train)
    assert compute_relative_error(op.predict(*test[:3]), test.outputs) < 1e-6


def test_a_given_ridge_shrinks_the_map():
    train, _ = draw(make_sine_pairs, 30)
    op = spanfit.Operator(3, "linear", ridge=5.0).fit(*train)
    a = op.input_encoder_.encode(GRID, train.inputs)
    b = op.output_encoder_.encode(GRID, train.outputs)
    np.testing.assert_allclose(op.matrix_.T, np.linalg.solve(a.T @ a + 5 * np.eye(3), a.T @ b))


@pytest.mark.parametrize("seed", range(3))
def test_noise_selects_no_network(seed):
    train, test = draw(make_sine_pairs, 200, seed)
    noise = np.random.default_rng(seed + 10).normal(0, 0.1, train.outputs.shape)
    op = spanfit.Operator(3).fit(*train[:3], train.outputs + noise)
    assert op.summary_.steps > 0
    assert not op.summary_.has_network
    assert compute_relative_error(op.predict(*test[:3]), test.outputs) < 0.01


@pytest.mark.parametrize("scale", [1.0, 1e-30, 1e30])
def test_an_operator_with_no_linear_part_in_any_units(scale):
    train, test = draw(lambda count, rng: make_sine_pairs(count, rng, np.square), 300)
    op = spanfit.Operator(3, max_steps=200).fit(
        GRID, train.inputs * scale, GRID, train.outputs / scale
    )
    assert (
        compute_relative_error(op.predict(GRID, test.inputs * scale, GRID) * scale, test.outputs)
        < 0.01
    )


def test_ragged_points_vector_outputs_and_one_function():
    train, test = draw(make_sine_pairs, 40)
    op = spanfit.Operator(3).fit(*train[:3], np.stack([train.outputs, -train.inputs], axis=-1))
    truth = np.stack([test.outputs, -test.inputs], axis=-1)
    np.testing.assert_allclose(op.predict(GRID, test.inputs[0], GRID), truth[0], atol=1e-5)
    inputs = [test.inputs[0, ::2], test.inputs[1, ::3]]
    first, second = op.predict([GRID[::2], GRID[::3]], inputs, [GRID[:5], GRID[:9]])
    np.testing.assert_allclose(first, truth[0, :5], atol=1e-5)
    np.testing.assert_allclose(second, truth[1, :9], atol=1e-5)


def test_given_encoders_are_used():
    train, test = draw(make_derivative_pairs, 30)
    cubics = spanfit.FunctionEncoder(4, basis="polynomial").fit(*train[:2])
    quadratics = spanfit.FunctionEncoder(3, basis="polynomial").fit(*train[2:])
    op = spanfit.Operator().fit(*train, input_encoder=cubics, output_encoder=quadratics)
    assert op.matrix_.shape == (3, 4)
    assert compute_relative_error(op.predict(*test[:3]), test.outputs) < 1e-9


def test_the_parts_compose_to_predict(darcy):
    op, _, test = darcy
    coef = op.map_coefficients(op.input_encoder_.encode(test.x_in, test.inputs))
    np.testing.assert_array_equal(
        op.output_encoder_.decode(coef, GRID), op.predict(*test[:2], GRID)
    )


def test_files_and_pickles_keep_every_bit(darcy, tmp_path):
    op, _, test = darcy
    path = tmp_path / "darcy.spanfit"
    op.save(path)
    for copy in (spanfit.load(path), pickle.loads(pickle.dumps(op))):
        assert isinstance(copy, spanfit.Operator)
        assert copy.summary_ == op.summary_
        np.testing.assert_array_equal(copy.predict(*test[:3]), op.predict(*test[:3]))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(spanfit.Error, match="truncated"):
        spanfit.load(path)


def test_progress_is_reported_and_may_cancel_the_fit():
    train, _ = draw(lambda count, rng: make_sine_pairs(count, rng, np.square), 60)
    calls = []
    op = spanfit.Operator(3, max_steps=20).fit(*train, progress=lambda *call: calls.append(call))
    steps = [step for stage, step, _ in calls if stage == "map"]
    assert steps == list(range(len(steps)))
    assert len(steps) >= 20
    with pytest.raises(ZeroDivisionError):
        op.fit(*train[:3], 2 * train.outputs, progress=lambda *call: 1 / 0)
    again = spanfit.Operator(3, max_steps=20).fit(*train)
    np.testing.assert_array_equal(op.predict(*train[:3]), again.predict(*train[:3]))


def test_ctrl_c_stops_a_fit(darcy):
    _, train, _ = darcy
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(KeyboardInterrupt):
            spanfit.Operator(hidden=(512, 512, 256)).fit(*train)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.process_time() - start < 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mapping": "cubic"}, "mapping: 'cubic' is not one of auto, linear, network"),
        ({"n_basis": (3, 0)}, "n_basis must be positive"),
        ({"n_basis": (1, 2, 3)}, "n_basis must be one number or two"),
        ({"hidden": (8, 0)}, "hidden widths must be from 1"),
        ({"max_steps": -1}, "max_steps must not be negative"),
        ({"ridge": -1.0}, "ridge"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(spanfit.Error, match=message):
        spanfit.Operator(**options).fit(*draw(make_sine_pairs, 10)[0])


def test_bad_data_is_named():
    train, _ = draw(make_sine_pairs, 10)
    op = spanfit.Operator(3)
    with pytest.raises(spanfit.NotFittedError):
        op.predict(*train[:3])
    with pytest.raises(spanfit.Error, match="inputs has 10 functions but outputs has 9"):
        op.fit(*train[:3], train.outputs[:9])
    with pytest.raises(spanfit.Error, match="at least 3 pairs"):
        op.fit(GRID, train.inputs[:2], GRID, train.outputs[:2])
    with pytest.raises(spanfit.Error, match="inputs: .*rescale"):
        op.fit(GRID, 1e-145 * train.inputs, GRID, train.outputs)
    broken = train.outputs.copy()
    broken[7, 3] = np.inf
    with pytest.raises(spanfit.Error, match="outputs: .*function 7"):
        op.fit(*train[:3], broken)
    with pytest.raises(spanfit.Error, match="inputs: .*function 7"):
        op.fit(*train).predict(GRID, broken, GRID)
    with pytest.raises(spanfit.Error, match="x_out"):
        op.predict(GRID, train.inputs, [0.5, np.nan])
