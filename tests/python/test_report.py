"""Pages and notebook drawings."""

import base64
import re
import struct
import xml.etree.ElementTree as ET
import zlib
from pathlib import Path

import numpy as np
import pytest

import spanfit

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "helmholtz"
PAGE_TAGS = "html head meta title body div style h1 h2 h3 p table tr th td figure figcaption"
SVG_TAGS = "svg g path rect circle image text tspan"


def parse_page(html):
    """Well-formed, with no script, link or id, and no coordinate that is not a number."""
    root = ET.fromstring(html)
    for element in root.iter():
        assert element.tag in f"{PAGE_TAGS} {SVG_TAGS}".split()
        for name, value in element.attrib.items():
            assert name not in ("id", "src") and not name.startswith("on")
            if name == "href":
                assert value.startswith("data:image/png;base64,")
            elif element.tag in SVG_TAGS.split() and name != "aria-label":
                assert not re.search("nan|inf", value), (name, value)
    return root


def find_figures(html):
    return {f.find("figcaption").text: f.find("svg") for f in parse_page(html).iter("figure")}


def decode_pixels(svg):
    """Of a figure's image: 0 where it is blank, and 1 to 127 along the colour bar."""
    png = base64.b64decode(svg.find("svg/image").get("href").split(",")[1])
    width, height = struct.unpack(">II", png[16:24])
    lines = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])
    return np.frombuffer(lines, np.uint8).reshape(height, width + 1)[:, 1:].astype(float)


def make_bumps():
    t = np.linspace(0, 10, 60)
    return t, np.exp(-((t - np.linspace(3, 7, 40)[:, None]) ** 2))


def test_names_stay_text(command, tones):
    name = "<script>alert('&')</script>"
    table = command.directory / "<b>.csv"
    np.savetxt(table, np.column_stack(tones), delimiter=",", header=f"t,{name}", comments="")
    printed = command("fit", table, "--report", "r.html").stdout
    assert printed == command("fit", table).stdout
    page = (command.directory / "r.html").read_text()
    assert parse_page(page).find("head/title").text == "<b>.csv"
    assert set(find_figures(page)) == {
        f"Data and fit: {name}",
        "Residual: data − fit",
        "Spectrum",
        "Convergence",
        "Gram spectrum",
    }
    waves = list(parse_page(page).iter("table"))[0]
    assert [float(row[1].text) for row in waves[1:]] == pytest.approx([1.25, 3.5])


def test_polar_plot_points_along_the_waves(field):
    polar = find_figures(spanfit.PlaneWaves(10).fit(*field)._repr_html_())
    ring, *circles = polar["Directions: azimuth and amplitude"].findall("circle")
    weak, strong = (
        complex(float(dot.get("cx")), -float(dot.get("cy")))
        - complex(float(ring.get("cx")), -float(ring.get("cy")))
        for dot in circles[-2:]
    )
    assert strong / abs(strong) == pytest.approx(0.6 + 0.8j, abs=0.01)
    assert weak / abs(strong) == pytest.approx(-0.5, abs=0.01)


def test_map_shows_each_column_at_its_own_wavenumber(field):
    x = field[0]
    y = np.exp(1j * np.outer(x @ [0.6, 0.8], [5, 9]))
    image = decode_pixels(
        find_figures(spanfit.PlaneWaves([5, 9]).fit(x, y).draw().html)["column 2, real part"]
    )
    across, up = (
        np.linspace(x[:, a].min(), x[:, a].max(), 2 * image.shape[1 - a] + 1)[1::2] for a in (0, 1)
    )
    expected = np.cos(9 * (0.6 * across + 0.8 * up[::-1, None]))
    assert np.abs((image - 64) / 63 - expected).max() < 0.02


@pytest.mark.parametrize(("count", "dim", "columns"), [(10**6, 1, 1), (10**5, 2, 1), (500, 3, 200)])
def test_page_size_is_bounded(count, dim, columns):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (count, dim))
    y = np.cos(9 * x.sum(axis=1))[:, None] + random.normal(0, 0.1, (count, columns))
    html = spanfit.PlaneWaves(n_waves=1).fit(x[:500], y[:500]).draw(x, y).html
    assert "Residual: data − fit" in find_figures(html)
    assert len(html) < 500_000


@pytest.mark.parametrize("level", [0, 3, 1e-200, 1e200])
@pytest.mark.parametrize("dim", [1, 2, 4])
def test_constant_data_draw_cleanly(level, dim):
    x = 1e9 + np.random.default_rng(0).uniform(0, 1, (50, dim))
    y = np.full(50, level)
    model = spanfit.PlaneWaves(n_waves=None).fit(x, y)
    assert parse_page(model._repr_html_()).find("h2").text == "0 plane waves in 50 samples"
    assert "Residual: data − fit" in find_figures(model.draw(x, y).html)


def test_solution_is_blank_outside_its_domain(command):
    solution = spanfit.solve_helmholtz(
        spanfit.Disk([0, 0], 1), 2.0, spanfit.Dirichlet(1.0), tol=1e-4
    )
    drawn = find_figures(solution._repr_html_())
    assert {"Cells", "Convergence"} < set(drawn)
    assert np.mean(decode_pixels(drawn["u"]) > 0) == pytest.approx(np.pi / 4, abs=0.01)
    command("solve", EXAMPLES / "scatterer.toml", "--tol", 1e-3, "--report", "u.html")
    assert "Scattered field, magnitude" in find_figures((command.directory / "u.html").read_text())


def test_encoder_page(command):
    t, functions = make_bumps()
    np.save(command.directory / "t.npy", t)
    np.save(command.directory / "f.npy", functions)
    command("learn", "f.npy", "--points", "t.npy", "-n", 3, "--report", "e.html")
    drawn = find_figures((command.directory / "e.html").read_text())
    assert {"φ1", "φ3", "Gram spectrum", "Data and fit: value"} < set(drawn)
    assert np.array_equal(decode_pixels(drawn["Gram matrix"])[::-1], 64 + 63 * np.eye(3))


def test_worst_reconstruction_is_named():
    t, functions = make_bumps()
    encoder = spanfit.FunctionEncoder().fit(t, functions)
    functions[16] += np.cos(9 * t)
    functions[:, 5] = np.nan
    own = [t[i % 3 :] for i in range(40)], [f[i % 3 :] for i, f in enumerate(functions)]
    for given in ((t, functions), own):
        assert "Function 17 of 40, the worst" in "".join(
            parse_page(encoder.draw(*given).html).itertext()
        )


def test_saved_models_draw_as_in_a_notebook(command, tones):
    t, functions = make_bumps()
    operator = spanfit.Operator(4, "linear").fit(t, functions, t, functions.cumsum(axis=1))
    assert "Residual: data − fit" in find_figures(operator.draw(t, functions, t, functions).html)
    solution = spanfit.solve_helmholtz(
        spanfit.Box([0, 0], [1, 1]), 2.0, spanfit.Dirichlet(1.0), tol=1e-3
    )
    for model in (spanfit.PlaneWaves().fit(*tones), operator, operator.input_encoder_, solution):
        model.save(command.directory / "m.spanfit")
        model.report(command.directory / "m.html")
        expected = set(find_figures(model._repr_html_()))
        assert len(expected) >= 4
        assert set(find_figures(command("report", "m.spanfit").stdout)) == expected
        assert set(find_figures((command.directory / "m.html").read_text())) == expected


@pytest.mark.parametrize("kind", [spanfit.PlaneWaves, spanfit.FunctionEncoder, spanfit.Operator])
def test_unfitted_models_fall_back_on_repr(kind, tmp_path):
    assert kind()._repr_html_() is None
    with pytest.raises(spanfit.Error, match="not been fitted"):
        kind().report(tmp_path / "r.html")


def test_bad_requests_are_named(command, tones):
    t, y = tones
    model = spanfit.PlaneWaves().fit(t, y)
    for data, message in [
        ((t,), "y is missing"),
        ((t, y[1:]), "200 rows"),
        ((t, 1j * y), "complex"),
    ]:
        with pytest.raises(spanfit.Error, match=message):
            model.report(command.directory / "r.html", *data)
    np.savetxt(command.directory / "t.csv", np.column_stack(tones), delimiter=",")
    assert "replace the input t.csv" in command.error("fit", "t.csv", "--report", "./t.csv")
    assert "replace m" in command.error("fit", "t.csv", "-o", "m", "--report", "m")
    assert "cannot write" in command.error("fit", "t.csv", "-o", "m", "--report", "absent/r.html")
    assert "both" in command.error("fit", "t.csv", "-o", "-", "--report", "-")
