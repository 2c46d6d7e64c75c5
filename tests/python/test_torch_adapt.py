"""Birth and pruning inside a training loop."""

import copy

import pytest
from torch_support import compute_mse, device, plant_waves, st, torch, train  # noqa: F401

import spanfit


def compute_misfit(layer, x, y):
    return compute_mse(st.RidgeHead()(layer(x), y), y).item()


@pytest.mark.parametrize("n_waves", [4, 8, 16])
@pytest.mark.parametrize("real", [False, True])
def test_twice_too_many_waves_are_pruned_to_the_true_count(n_waves, real):
    for seed in range(4):
        x, y = plant_waves(n_waves, 24.0, seed)
        y = y.real if real else y
        layer = st.FourierLayer(2, 2 * n_waves, 24.0)
        change = layer.adapt(x, y)
        assert change.n_waves == layer.n_waves == n_waves
        assert change.born - change.pruned == -n_waves
        assert compute_misfit(layer, x, y) < 1e-24


@pytest.mark.parametrize("wavenumber", [None, 12.0])
def test_births_and_pruning_can_be_switched_off(wavenumber):
    x, y = plant_waves(4, 12.0, seed=0)
    true = st.FourierLayer.from_data(x, y, wavenumber).wavevectors.detach()
    start = torch.stack([true[0], true[1], -true[2]])

    def adapted(**switches):
        layer = st.FourierLayer.from_wavevectors(start, wavenumber, max_waves=8)
        layer.adapt(x, y, **switches)
        return layer

    assert adapted().n_waves == 4
    without_births = adapted(births=False)
    assert without_births.n_waves <= 3 and compute_misfit(without_births, x, y) > 0.1
    without_pruning = adapted(prune=False)
    assert without_pruning.n_waves == 5 and compute_misfit(without_pruning, x, y) < 1e-24
    torch.testing.assert_close(without_pruning.wavevectors[:3], start)
    torch.testing.assert_close(adapted(births=False, prune=False).wavevectors, start)


def test_a_full_layer_keeps_the_best_waves_and_an_empty_one_grows():
    x, y = plant_waves(6, 20.0, seed=1)
    layer = st.FourierLayer(2, 3, 20.0)
    assert layer.adapt(x, y).n_waves == 3
    assert compute_misfit(layer, x, y) < 1.01 * compute_misfit(
        st.FourierLayer.from_data(x, y, 20.0, 3), x, y
    )
    assert layer.adapt(x, torch.randn_like(y)).n_waves == 0 and not layer(x).any()
    assert layer.adapt(x, y) == st.Adaptation(3, born=3, pruned=0)


def test_evanescent_waves_are_added():
    x, y = plant_waves(2, 6.0, seed=0)
    y = y + torch.exp(10j * x[:, 0] - 8 * (x[:, 1] + 1))
    layer = st.FourierLayer(2, 1, 6.0, evanescent=True, max_waves=5)
    assert layer.adapt(x, y).n_waves == 3
    assert compute_misfit(layer, x, y) < 1e-24 and layer(x).abs().max() < 1 + 1e-9


@pytest.mark.parametrize("name", ["Adam", "LBFGS", "SGD", "Adagrad", "NAdam"])
def test_optimizer_linear_layer_and_checkpoints_stay_valid_after_adaptation(name):
    x, y = plant_waves(4, 12.0, seed=3)
    y = y.real[:, None]
    layer, linear = st.FourierLayer(2, 2, 12.0, max_waves=6), torch.nn.Linear(12, 1)
    network = torch.nn.Sequential(layer, linear)
    settings = {"line_search_fn": "strong_wolfe"} if name == "LBFGS" else {"lr": 0.01}
    optimizer = getattr(torch.optim, name)(network.parameters(), **settings)
    train(optimizer, lambda: compute_mse(network(x), y), 2)
    before, output = copy.deepcopy([network.state_dict(), optimizer.state_dict()]), network(x)

    assert layer.adapt(x, y, optimizer, readers=linear).n_waves == 4
    loss = compute_mse(network(x), y).item()
    assert (
        train(optimizer, lambda: compute_mse(network(x), y), 2 if name == "LBFGS" else 60)
        < 0.9 * loss
    )
    after = copy.deepcopy(network.state_dict())
    network.load_state_dict(before[0])
    optimizer.load_state_dict(before[1])
    assert layer.n_waves == 2 and torch.equal(network(x), output)
    network.load_state_dict(after)
    assert layer.n_waves == 4


def test_adding_a_wave_leaves_the_downstream_output_unchanged():
    x, y = plant_waves(4, 12.0, seed=4)
    some = -st.FourierLayer.from_data(x, y.real, 12.0).wavevectors.detach()[[3, 1]]
    layer, linear = (
        st.FourierLayer.from_wavevectors(some, 12.0, max_waves=5),
        torch.nn.Linear(10, 3),
    )
    output = linear(layer(x))
    assert layer.adapt(x, y.real, readers=[linear]) == st.Adaptation(4, born=2, pruned=0)
    torch.testing.assert_close(linear(layer(x)), output)


def test_schedule():
    x, y = plant_waves(3, 12.0, seed=5)
    layer, head = st.FourierLayer(2, 1, 12.0, max_waves=6), st.RidgeHead()
    optimizer = torch.optim.Adam(layer.parameters())
    schedule, changes = st.AdaptEvery(layer, 3, optimizer), []
    for _ in range(7):
        loss = train(optimizer, lambda: compute_mse(head(layer(x), y), y), 1)
        changes.append(schedule.step(x, y))
    assert [change and change.n_waves for change in changes] == [None, None, 3] * 2 + [None]
    assert loss < 1e-20


@pytest.mark.parametrize("wavenumber", [None, 9.0])
@pytest.mark.parametrize("real", [False, True])
def test_waves_are_found_from_equations(wavenumber, real):
    def truth(x):
        field = plant_waves(4, 9.0, seed=6, x=x)[1]
        return field.real if real else field

    x, side = 2 * torch.rand(300, 2) - 1, 2 * torch.rand(200, 2) - 1
    side = side / side.abs().amax(1, keepdim=True)
    terms = {(0, 0): 1.0, (1, 0): 0.5 * x[:, 0], (1, 1): 2.0, (1,): 3.0}
    source = sum(factor * st.derivative(truth, x, *axes) for axes, factor in terms.items())
    equations = [st.Equation(x, source, terms, 1e-4), st.Equation(side, truth(side))]
    layer, head = st.FourierLayer(2, 2, wavenumber, max_waves=8), st.RidgeHead()
    band = {} if wavenumber else {"band": (0, 15)}
    assert st.AdaptEvery(layer, 1, **band).step_equations(equations).n_waves == 4
    assert head.residual(*(e.block(layer) for e in equations)).abs().max() < 1e-11
    assert (head(layer(x)) - truth(x)).abs().max() < 1e-11


def test_hybrid_halves_the_error_of_either_part_at_equal_parameter_count():
    def truth(x):
        bump = 2 * torch.exp(-(x - 0.2).square().sum(1) / 0.03)
        return plant_waves(4, 20.0, seed=7, x=x)[1].real + bump

    x, held_out = 2 * torch.rand(600, 2) - 1, 2 * torch.rand(1000, 2) - 1
    y = truth(x)

    def error(model, fit, predict):
        optimizer = torch.optim.LBFGS(
            model.parameters(), max_iter=300, history_size=30, line_search_fn="strong_wolfe"
        )
        train(optimizer, lambda: 1e4 * compute_mse(fit(), y), 1)
        return compute_mse(predict(held_out), truth(held_out)).sqrt().item()

    def error_alone(features):
        head = st.RidgeHead(1e-6, intercept=True)
        return error(features, lambda: head(features(x), y), lambda at: head(features(at)))

    # With their solved coefficients, the hybrid and the waves have 121 numbers, the network 127.
    hybrid = st.HybridField(st.FourierLayer.from_data(x, y, n_waves=4), [8, 8], ridge=1e-6)
    waves = st.FourierLayer.from_data(x, y, n_waves=30, evanescent=False)
    network = st.HybridField(waves, [9, 9]).network
    both = error(hybrid, lambda: hybrid(x, y), hybrid)
    assert both < 0.5 * min(error_alone(waves), error_alone(network))
    torch.testing.assert_close(sum(hybrid.parts(x)), hybrid(x))
    hybrid.waves.live[0] = False
    assert hybrid.adapt(x, y).n_waves == 4


def test_learned_waves_have_1000_times_less_error_than_fixed_ones():
    x, y = plant_waves(8, 16.0, seed=8)
    held_out, truth = plant_waves(8, 16.0, seed=8, x=2 * torch.rand(200, 2) - 1)
    learned, head = st.FourierLayer.from_data(x, y, 16.0), st.RidgeHead()
    optimizer = torch.optim.LBFGS(learned.parameters(), line_search_fn="strong_wolfe")
    train(optimizer, lambda: compute_mse(head(learned(x), y), y), 2)
    errors = []
    for layer in (learned, st.FourierLayer(2, 8, 16.0)):
        head(layer(x), y)
        errors.append(compute_mse(head(layer(held_out)), truth).sqrt())
    assert errors[0] < 1e-12 and errors[0] < 1e-3 * errors[1]


@pytest.mark.parametrize(
    ("values", "terms", "options", "message"),
    [
        (1.0, None, {}, "either one wavenumber or a band"),
        (0.0, None, {"band": (0, 9)}, "every value is zero"),
        (torch.nan, None, {"band": (0, 9)}, "values"),
        (1.0, {(0, 0, 1): 1.0}, {"band": (0, 9)}, "up to the second"),
    ],
)
def test_equations_that_cannot_give_waves(values, terms, options, message):
    equation = st.Equation(torch.rand(50, 2), values, terms)
    with pytest.raises(spanfit.Error, match=message):
        st.FourierLayer(2, 3).adapt_to_equations(equation, **options)
