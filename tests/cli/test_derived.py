"""The datasets and the derived quantities, against what the program itself computes."""

import numpy as np
import pytest
import xarray as xr

from semipic import load_run, plasma
from semipic.report.snapshot_figures import field_figure
from semipic.series import load_series


def test_diagnostics_lie_on_the_coordinates_of_the_snapshots(run_case, small_case):
    small_case["species"][1]["name"] = "x"
    bins = [{"of": "x", "bins": 2}, {"of": "vy", "bins": 5, "range": [-1, 1]}]
    diagnostics = [
        {"type": "average", "quantities": ["B.z", "x.current.y"], "stride": [2, 1, 1], "every": 2},
        {"name": "line", "type": "average", "quantities": ["B.y"], "at": {"y": 0.45}, "every": 2},
        {"type": "modes", "quantities": ["B.z"], "modes": {"x": [2, -1], "z": [1]}, "every": 2},
        {"type": "histogram", "species": ["x"], "axes": bins},
    ]
    settings = {"diagnostics": diagnostics, "output.fields_every": 2, "grid.boundaries": {"y": "pec"}}
    run = load_run(run_case(small_case, settings).folder)
    fields, average = run.fields, run.dataset("average")
    xr.testing.assert_allclose(average["B.z"], fields["B.z"][:, ::2], atol=1e-15)
    xr.testing.assert_allclose(average["x.current.y"], fields["J_x.y"][:, ::2], atol=1e-15)
    assert average["x.current.y"].units == fields["J_x.y"].units != fields["B.z"].units

    modes = run.dataset("modes")["B.z"]
    own = plasma.fourier_modes(fields["B.z"].mean("yc"), "xz").sel(kx=modes.kx, kz=modes.kz, method="nearest")
    assert modes["mode_x"].values.tolist() == [-1, 2]
    np.testing.assert_allclose(own[1:], modes[1:], rtol=1e-9)

    line, plane = plasma.flux_function(run.dataset("line")), plasma.flux_function(fields).isel(y=2)
    np.testing.assert_allclose(line, plane - plane.isel(x=0), atol=1e-15)

    histogram = run.dataset("histogram")
    assert histogram["vy"].values == pytest.approx([-0.8, -0.4, 0, 0.4, 0.8])
    np.testing.assert_array_equal(histogram["x_"], load_series(run, "histogram")["x"])
    assert len(field_figure(run.snapshots[-1], [5, 4, 3]).axes) == 6


def test_merged_moments_are_those_of_one_species_with_all_the_particles(run_case, small_case):
    random = np.random.default_rng(1)
    beams = [
        np.hstack(
            [random.uniform(0, 0.6, (40, 3)), random.normal(drift, 0.05, (40, 3)), np.full((40, 1), -1e-4)]
        )
        for drift in (0.1, -0.2)
    ]
    lists = {"a": beams[0], "b": beams[1], "both": np.vstack(beams)}
    small_case["species"] = [
        {"name": n, "charge_to_mass": -4, "particles": p.tolist()} for n, p in lists.items()
    ]
    fields = load_run(run_case(small_case, {"time.steps": 0, "output.fields_every": 1}).folder).fields
    merged = plasma.moments(fields, ["a", "b"])
    assert (merged["pressure.xy"] > 10 * abs(fields["Pxy_a"] + fields["Pxy_b"])).any()
    for pair in ("xx", "xy", "xz", "yy", "yz", "zz"):
        np.testing.assert_allclose(merged[f"pressure.{pair}"], fields[f"P{pair}_both"], atol=1e-15)


def test_the_flux_function_is_the_vector_potential_that_was_loaded(run_case):
    case = {
        "grid": {"cells": [32, 32, 1], "length": ["2*pi", "pi", 1], "boundaries": {"y": "pec"}},
        "time": {"dt": 0.1, "steps": 0},
        "fields": {"A": [0, 0, "sin(x + 1)*sin(y) + y^2"]},
        "output": {"fields_every": 1},
    }
    psi = plasma.flux_function(load_run(run_case(case).folder).fields)[0]
    # B_y is averaged to the rows of nodes, which smooths the wave across them.
    exact = np.sin(psi.x + 1) * np.sin(psi.y) * np.cos(np.pi / 64) ** 2 + psi.y**2
    np.testing.assert_allclose(psi, exact, atol=1e-12)


def test_ohms_law_closes_in_a_filtered_magnetised_wave(run_case):
    """Every term holds a tenth of E or more, so each must be right for the residual to vanish."""
    quiet = {"particles_per_cell": 16384, "loading": "quiet"}
    case = {
        "grid": {"cells": [48, 1, 1], "length": ["2*pi/4", 1, 1]},
        "time": {"dt": 0.02, "steps": 12},
        "smoothing": {"stencil": 27, "passes": 32},
        "fields": {"E": ["0.02*sin(4*x)", 0, 0], "B": [0, 0, 0.2], "B_external": [0, 0, 0.2]},
        "species": [
            {
                **quiet,
                "name": "e",
                "charge_to_mass": -2,
                "density": "1 + 0.2*cos(4*x)",
                "thermal_speed": 0.1,
                "drift": ["0.1 + 0.03*cos(4*x)", "0.03*sin(4*x)", 0],
            },
            {
                "name": "i",
                "charge_to_mass": 1,
                "particles_per_cell": 16,
                "loading": "lattice",
                "drift": [0, 0.02, 0],
            },
        ],
        "output": {"fields_every": 2},
    }
    fields = load_run(run_case(case).folder).fields

    def sizes(**options):
        ohm = plasma.ohms_law(fields, **options)["E.x"].isel(time=slice(1, -1))
        rms = np.sqrt((ohm**2).mean(["time", "x"]))
        return (rms / rms.sel(term="measured")).to_series()

    filtered = sizes()
    assert filtered["residual"] < 0.015
    assert filtered.drop("residual").min() > 0.1
    assert sizes(filtered=False)["residual"] > 5 * filtered["residual"]
