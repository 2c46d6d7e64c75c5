"""The layer's values, derivatives and module behaviour."""

import copy

import numpy as np
import pytest
from torch_support import device, plant_waves, st, torch  # noqa: F401

import spanfit

KINDS = pytest.mark.parametrize(
    ("wavenumber", "evanescent"), [(None, False), (None, True), (3.0, False), (3.0, True)]
)


def make_layer(wavenumber, evanescent, dim=2, **options):
    layer = st.FourierLayer(dim, 3, wavenumber, evanescent, max_waves=4, **options)
    if evanescent:
        torch.nn.init.normal_(layer.decay, std=0.3)
    return layer


@KINDS
def test_values(wavenumber, evanescent):
    layer, x = make_layer(wavenumber, evanescent, 3), torch.randn(2, 5, 3)
    k = layer.wavevectors.to(torch.complex128)
    real, imag = layer(x).chunk(2, -1)
    expected = torch.nn.functional.pad(torch.exp(1j * x.to(k.dtype) @ k.T), (0, 1))
    torch.testing.assert_close(torch.complex(real, imag), expected, atol=1e-13, rtol=1e-13)
    assert (layer.n_waves, layer.out_features) == (3, 8)
    if wavenumber:
        assert ((k * k).sum(1) - wavenumber**2).abs().max() < 1e-13
    single = copy.deepcopy(layer).float()(x.float())
    torch.testing.assert_close(single, layer(x).float(), atol=1e-4, rtol=1e-4)


@KINDS
def test_gradcheck(wavenumber, evanescent):
    layer = make_layer(wavenumber, evanescent)
    names, parameters = zip(*layer.named_parameters(), strict=True)

    def call(x, *values):
        return torch.func.functional_call(layer, dict(zip(names, values, strict=True)), x)

    inputs = (torch.randn(3, 2, requires_grad=True), *parameters)
    assert torch.autograd.gradcheck(call, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(call, inputs)


@KINDS
def test_analytic_derivatives_match_autograd(wavenumber, evanescent):
    layer, x = make_layer(wavenumber, evanescent), torch.randn(2, 4, 2)
    for axes in [(), (1,), (0, 1), (1, 0, 0)]:
        expected = st.derivative(layer.forward, x, *axes)
        torch.testing.assert_close(st.derivative(layer, x, *axes), expected)
    torch.testing.assert_close(st.gradient(layer, x), st.gradient(layer.forward, x))
    both = [st.laplacian(field, x) for field in (layer, layer.forward)]
    torch.testing.assert_close(*both)
    slopes = [torch.autograd.grad(value.sum(), layer.weight) for value in both]
    torch.testing.assert_close(*slopes)


@pytest.mark.parametrize("wavenumber", [None, 12.0])
@pytest.mark.parametrize("shift", [0.0, 1000.0])
def test_start_from_data_agrees_with_the_native_model(wavenumber, shift):
    x, y = plant_waves(5, 12.0, seed=0)
    x = x + shift
    layer = st.FourierLayer.from_data(x.reshape(4, -1, 2), y.reshape(4, -1), wavenumber)
    model = spanfit.PlaneWaves(wavenumber).fit(x.cpu(), y.cpu())
    assert layer.n_waves == 5
    np.testing.assert_allclose(layer.wavevectors.detach().cpu(), model.wavevectors_, atol=1e-12)
    fit = st.RidgeHead()(layer(x), y).detach().cpu()
    np.testing.assert_allclose(fit, model.predict(x.cpu()), atol=1e-12, rtol=0)


def test_start_from_single_precision():
    x, y = plant_waves(4, 12.0, seed=1)
    layer = st.FourierLayer.from_data(x.float(), y.real.float(), 12.0)
    assert (layer.n_waves, layer.weight.dtype) == (4, torch.float32)
    assert (st.RidgeHead()(layer(x.float()), y.real.float()) - y.real).abs().max() < 1e-4


def test_state_loads_into_a_layer_of_another_size():
    x, y = plant_waves(3, 8.0, seed=2)
    layer = st.FourierLayer.from_data(x * 50 + 900, y)
    other = st.FourierLayer(2, 7)
    other.load_state_dict(layer.state_dict())
    assert torch.equal(other(x), layer(x))
    with pytest.raises(spanfit.Error, match="saved layer has wavenumber=None, not 2.0"):
        st.FourierLayer(2, 3, 2.0).load_state_dict(layer.state_dict())


def test_compiles_to_one_graph():
    field, (x, y) = st.HybridField(make_layer(3.0, True), [3]), plant_waves(2, 3.0, seed=0)
    compiled = torch.compile(field, fullgraph=True, backend="aot_eager")
    losses = [(f(x, y.real) - y.real).square().mean() for f in (compiled, field)]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(loss, field.waves.weight) for loss in losses))


def test_phases_keep_their_precision_under_autocast():
    layer, x = st.FourierLayer(2, 4, 200.0, dtype=torch.float32), torch.rand(9, 2).float()
    with torch.autocast(x.device.type, dtype=torch.bfloat16):
        mixed = layer(x)
    assert torch.equal(mixed, layer(x))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f(torch.zeros(4, 3)), r"shape \(\.\.\., 2\), not \(4, 3\)"),
        (lambda f: f(torch.zeros(4, 2).float()), "must be torch.float64, as the layer is"),
        (lambda f: f(torch.zeros(4, 2, device="meta")), "must be on .*, not on meta"),
        (lambda f: f(np.zeros((4, 2))), "must be a torch.Tensor"),
        (lambda f: f.derivative(torch.zeros(4, 2), 2), "from 0 to 1"),
        (lambda f: f.adapt(torch.rand(40, 3), torch.rand(40)), r"x must be \(\.\.\., 2\)"),
        (lambda f: f.adapt(torch.rand(40, 2), torch.rand(39)), r"y must have the shape \(40,\)"),
        (lambda f: f.adapt(torch.rand(40, 2), torch.rand(40), birth=False), "no option birth"),
        (lambda f: st.FourierLayer(2, 0), "n_waves must be an integer of at least 1"),
        (
            lambda f: st.FourierLayer(2, 4, max_waves=3),
            "max_waves must be an integer of at least 4",
        ),
        (lambda f: st.FourierLayer(2, 4, -1.0), "wavenumber must be one positive"),
        (lambda f: st.FourierLayer(2, 4, dtype=torch.float16), "float32 or torch.float64"),
        (lambda f: f.from_data(torch.rand(40, 2), torch.zeros(40)), "no significant wave"),
    ],
)
def test_errors_say_what_was_expected(call, message):
    with pytest.raises(spanfit.Error, match=message):
        call(st.FourierLayer(2, 3))
