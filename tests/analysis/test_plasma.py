"""The derived quantities, against fields whose answers are known."""

import numpy as np
import pytest
import xarray as xr
from made_runs import fluid, made_run, species, vector
from numpy import cos, pi, sin

from semipic import BadInput, plasma


def assert_close(data, expected, tolerance=1e-12):
    assert float(abs(data - expected).max(skipna=False)) <= tolerance


@pytest.mark.parametrize(
    ("kind", "tangential", "normal"),
    [("periodic", sin, sin), ("pec", cos, sin), ("pmc", sin, cos), ("open", cos, cos)],
)
def test_b_on_the_nodes_takes_each_boundary_as_its_mirror(tmp_path, kind, tangential, normal):
    """The mean of two centres is the node's value times cos(k dx / 2), at a wall too given its parity."""
    b = vector("B", lambda x, y, z, t: tangential(y) * sin(x + 1), lambda x, y, z, t: normal(y) * cos(x))
    walls = {} if kind == "periodic" else {"y": kind}
    run = made_run(tmp_path, [8, 6, 1], [2 * pi] * 3, b, walls, fields={"B_external": [0, 0, 3]})
    nodes, factor = plasma.b_on_nodes(run.fields), cos(pi / 8) * cos(pi / 6)
    assert nodes["B.x"].shape == (1, 8, 6 + len(walls))
    assert_close(nodes["B.x"], factor * tangential(nodes.y) * sin(nodes.x + 1))
    assert_close(nodes["B.y"], factor * normal(nodes.y) * cos(nodes.x))
    assert_close(nodes["B.z"], 3)
    assert_close(plasma.b_on_nodes(run.fields, external=False)["B.z"], 0)


def test_b_on_the_nodes_of_a_selection_of_a_strided_box_with_unlike_ends(tmp_path):
    meshes = {**vector("E"), **vector("B", 1, lambda x, y, z, t: 2 * x + z)}
    fields = made_run(
        tmp_path, [8, 4, 6], [8, 4, 6], meshes, {"x": ["pec", "open"], "z": "pec"}, stride=2
    ).fields
    assert plasma.b_on_nodes(fields.sel(z=2, y=0))["B.x"].values.tolist() == [[0, 1, 1, 1, 1]]
    assert_close(plasma.b_on_nodes(fields.sel(x=[2, 4], z=2))["B.y"], 2 * fields.x[1:3] + 2)


def test_an_external_profile_comes_from_its_record_or_is_asked_for(tmp_path):
    case = {"fields": {"B_external": ["y", 0, 0]}, "boundaries": {"y": "pec"}}
    record = vector("B_external", lambda x, y, z, t: y)
    fields = made_run(tmp_path / "a", [4, 4, 1], [1, 2, 1], vector("B") | record, **case).fields
    assert_close(plasma.b_on_nodes(fields)["B.x"], fields.y)
    assert_close(plasma.flux_function(fields), fields.y**2 / 2)
    with pytest.raises(BadInput, match=r"fields\.B_external"):
        plasma.b_on_nodes(made_run(tmp_path / "b", [4, 4, 1], [1, 2, 1], vector("B"), **case).fields)


def islands(folder, cells=(64, 64), stride=1, plane="xy", bend=0.0):
    """psi = ln cosh(y) + 0.1 t cos(x) / cosh(y)^2 about y = 4 + bend sin(x), so the flux is 0.2 t."""
    along, across = ("xyz".index(axis) for axis in plane)

    def psi(x, y, t):
        y = y - 4 - bend * sin(x)
        return np.log(np.cosh(y)) + 0.1 * t * cos(x) / np.cosh(y) ** 2

    def slope(dx, dy):
        def field(*at):
            x, y, t = at[along], at[across], at[3]
            return (psi(x + dx, y + dy, t) - psi(x - dx, y - dy, t)) / 2e-5

        return field

    b = vector("B", **{plane[0]: slope(0, 1e-5), plane[1]: slope(-1e-5, 0)})
    counts, length = [1, 1, 1], [1, 1, 1]
    counts[along], counts[across], length[along], length[across] = *cells, 2 * pi, 8
    run = made_run(folder, counts, length, b, {plane[1]: "open"}, times=(0, 1, 2), stride=stride)
    return run.fields, psi


@pytest.mark.parametrize(("plane", "stride"), [("xy", 1), ("xy", 2), ("xz", 1), ("zy", 1)])
def test_the_flux_function_converges_at_second_order(tmp_path, plane, stride):
    errors = []
    for count in (32, 64):
        fields, exact = islands(tmp_path / str(count), (count, count), stride, plane)
        psi = plasma.flux_function(fields, plane if plane == "zy" else None)
        assert psi[plane[0]][-1] == pytest.approx(2 * pi)
        error = psi - exact(psi[plane[0]], psi[plane[1]], psi.time) + exact(0, 0, psi.time)
        errors.append(float(abs(error).max(skipna=False)))
    assert errors[1] < 0.003 * stride**2
    assert errors[0] / errors[1] > 3.2


@pytest.mark.parametrize("bend", [0, 0.6])
def test_the_reconnected_flux_follows_the_sheet_and_gives_the_rate(tmp_path, bend):
    fields, _ = islands(tmp_path, (128, 128), bend=bend)
    flux = plasma.reconnected_flux(plasma.flux_function(fields))
    assert_close(flux, 0.2 * flux.time, 0.004)
    assert_close(plasma.reconnection_rate(flux), 0.2, 0.004)
    assert_close(plasma.reconnection_rate(flux, field=2), 0.05, 0.001)
    assert_close(plasma.reconnection_rate(flux, field=2, alfven_speed=0.5), 0.2, 0.004)


def test_each_of_two_sheets_has_its_own_flux():
    x, y = (xr.DataArray(points := np.linspace(0, 2 * pi, 65), {dim: points}) for dim in "xy")
    psi = 5 * sin(y) + cos(x) * (0.2 + 0.1 * sin(y))
    assert [plasma.reconnected_flux(psi, near) for near in (1, 5)] == pytest.approx([0.6, 0.2])
    with pytest.raises(BadInput, match="no current sheet"):
        plasma.reconnected_flux(y + 0 * x)


def test_two_beams_merge_into_one_warm_population(tmp_path):
    n = 1 / (4 * pi)
    meshes = {
        **fluid("a", -3 * n, (-3 * n, -3 * n, 0), xx=n, zz=2 * n),
        **fluid("b", lambda x, y, z, t: -n * (x == 0), (lambda x, y, z, t: 3 * n * (x == 0), 0, 0)),
        **fluid("heavy", lambda x, y, z, t: -2 * n * (x == 0)),
        **fluid("i", 4 * n),
    }
    fields = made_run(
        tmp_path, [2, 1, 1], [2, 1, 1], meshes, species=species(a=-4, b=-4, heavy=-1, i=1)
    ).fields
    assert (plasma.electrons(fields), plasma.ions(fields)) == (["a", "b"], ["i"])
    both, alone = (plasma.moments(fields, ["a", "b"]).isel(time=0, x=node) for node in (0, 1))
    # Masses 3/4 and 1/4 at (1, 1) and (-3, 0): their reduced mass is 3/16, and they differ by (4, 1).
    expected = {
        "density": 4,
        "charge": -4 * n,
        "mass": n,
        "velocity.x": 0,
        "velocity.y": 0.75,
        "current.y": -3 * n,
    }
    expected |= {
        "pressure.xx": 4 * n,
        "pressure.xy": 0.75 * n,
        "pressure.yy": 3 * n / 16,
        "temperature": 99 / 192,
    }
    assert {name: both[name].item() for name in expected} == pytest.approx(expected)
    assert (alone["pressure.xx"], alone["velocity.x"]) == pytest.approx((n, 1))
    assert plasma.moments(fields, ["a", "heavy"])["velocity.x"][0, 0] == pytest.approx(0.75 / 2.75)
    assert plasma.moments(fields, "b")["velocity.x"].isnull().values.tolist() == [[False, True]]
    with pytest.raises(BadInput, match=r"'c'.*a, b, heavy, i"):
        plasma.moments(fields, ["a", "c"])


def test_each_term_of_ohms_law(tmp_path):
    """Electrons with rho = -2, q/m = -4 and u = (0.5, 0, t sin x); ions at (0, 0.25, 0); B = (3, 5, 0)."""
    current = (-1, 0, lambda x, y, z, t: -2 * t * sin(x))
    meshes = {
        **vector("E", z=1),
        **vector("B", 3, 4),
        **fluid(
            "e",
            -2,
            current,
            xz=lambda x, y, z, t: sin(x),
            yz=lambda x, y, z, t: y**2,
            zz=lambda x, *_: cos(x),
        ),
        **fluid("i", 2, (0, 0.5, 0)),
    }
    case = {"species": species(e=-4, i=1), "fields": {"B_external": [0, 1, 0]}}
    fields = made_run(tmp_path, [16, 4, 1], [2 * pi, 1, 1], meshes, {"y": "open"}, (0, 1, 3), **case).fields
    ohm = plasma.ohms_law(fields)
    x, y, t, slope = ohm.x, ohm.y, ohm.time, np.sinc(1 / 8) * cos(ohm.x)
    expected = {
        "measured": 1,
        "convection": 0.75,
        "hall": -2.5 - 0.75,
        "pressure": -(slope + 2 * y) / 2,
        "inertia": -0.5 * t * slope / 4,
        "acceleration": -sin(x) / 4,
    }
    expected["residual"] = 2 - sum(expected.values())
    assert ohm.term.values.tolist() == list(expected)
    for term, values in expected.items():
        assert_close(ohm["E.z"].sel(term=term), values)
    assert_close(ohm["E.x"].sel(term="hall"), 5 * t * sin(x))
    assert "acceleration" not in plasma.ohms_law(fields.isel(time=0)).term
    with pytest.raises(BadInput, match="along y"):
        plasma.ohms_law(fields.isel(y=2))


@pytest.mark.parametrize("stencil", [7, 27])
@pytest.mark.parametrize(
    ("kind", "along", "across"), [("pec", sin, cos), ("pmc", cos, sin), ("open", cos, cos)]
)
def test_the_felt_fields_have_the_filters_response_up_to_the_walls(tmp_path, stencil, kind, along, across):
    e = vector("E", lambda x, y, z, t: sin(x) * along(y), lambda x, y, z, t: sin(x) * across(y))
    b = vector("B", z=lambda x, y, z, t: sin(x) * across(y))
    case = {
        "smoothing": {"stencil": stencil, "passes": 3, "alpha": 0.2},
        "scheme": {"magnetic_field": "filtered"},
    }
    fields = made_run(tmp_path, [8, 6, 1], [2 * pi, pi, 1], e | b, {"y": kind}, **case).fields
    cx, cy = cos(pi / 4), cos(pi / 6)
    response = (0.2 + 0.8 * (cx + cy + 1) / 3 if stencil == 7 else (1 + cx) * (1 + cy) / 4) ** 3
    felt, raw = plasma.felt_fields(fields), plasma.felt_fields(fields, filtered=False)
    for name in ("E.x", "E.y", "B.z"):
        assert raw[name].max() > 0.8
        assert_close(felt[name], response * raw[name])
    with pytest.raises(BadInput, match="field_stride"):
        plasma.felt_fields(fields.isel(x=slice(None, None, 2)))


def test_a_spectrum_in_k_puts_each_waves_variance_in_its_shell(tmp_path):
    e = vector(
        "E", lambda x, y, z, t: 9 + t * cos(6 * x + 8 * y), lambda x, y, z, t: 4 * sin(4 * y) * (z == 0)
    )
    fields = made_run(tmp_path, [16, 16, 2], [pi, pi, 1], e, times=(1, 2)).fields
    power = plasma.k_spectrum(plasma.vector(fields, "E"), "xy")
    assert power.k.values.tolist() == pytest.approx(range(2, 17, 2))
    shell = {k: abs(power.k - k) < 1 for k in (4, 10)}
    assert_close(2 * power, 4 * shell[4] + power.time**2 / 2 * shell[10])
    with pytest.raises(BadInput, match="along='xx'"):
        plasma.k_spectrum(fields["E.x"], "xx")


def test_a_spectrum_between_walls_is_windowed_and_keeps_the_variance(tmp_path):
    e = vector("E", lambda x, y, z, t: 5 + sin(20.3 * x))
    power = plasma.k_spectrum(
        made_run(tmp_path, [128, 1, 1], [2 * pi, 1, 1], e, {"x": "open"}).fields["E.x"][0]
    )
    assert power.integrate("k") == pytest.approx(0.5, rel=1e-3)
    assert power.idxmax("k") == pytest.approx(20.3, abs=0.5)
    assert power.sel(k=slice(40, None)).max() < 1e-7 * power.max()


def test_a_wave_appears_at_its_own_frequency_and_wavenumber(tmp_path):
    def wave(part):
        return lambda x, y, z, t: 3 * part(2 * y + 5 * t)

    times = np.arange(24) * 2 * pi / 24
    fields = made_run(
        tmp_path, [2, 8, 1], [1, 2 * pi, 1], {"B.x": wave(cos), "B.z": wave(sin)}, times=times
    ).fields
    circular = fields["B.x"] + 1j * fields["B.z"]
    for power in (
        plasma.omega_k_spectrum(circular, "y"),
        plasma.omega_k_spectrum(plasma.fourier_modes(circular, "y")),
    ):
        peak = power.isel(power.argmax(...))
        assert (peak, peak.omega, peak.ky) == pytest.approx((9, -5, 2))
    with pytest.raises(BadInput, match="equal steps"):
        plasma.omega_k_spectrum(circular.isel(time=[0, 1, 2, 4]))
