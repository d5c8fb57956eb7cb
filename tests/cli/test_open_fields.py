"""Open faces, antennas and layers against optics. The ledger closes for wrong ones too."""

import numpy as np
import pytest

from semipic import load_run


def total(run):
    return run.history["energy_total"]


def packet(cells_per_wave, courant=0.5):
    """A packet of light of wavelength 1 that runs towards high x, until it has met the face there."""
    wave = "exp(-((x-9)/2.5)^2)*cos(2*pi*x)"
    dt = courant / cells_per_wave
    return {
        "grid": {"cells": [20 * cells_per_wave, 1, 1], "length": [20, 1, 1], "boundaries": {"x": "open"}},
        "time": {"dt": dt, "steps": round(22 / dt)},
        "fields": {"E": [0, wave, 0], "B": [0, 0, wave], "E_outside": [0, 0, 0], "B_outside": [0, 0, 0]},
    }


def reflection(run):
    return np.sqrt(total(run)[-1] / total(run)[0])


@pytest.mark.parametrize(("cells", "courant"), [(16, 0.5), (32, 0.5), (64, 2)])
def test_light_at_normal_incidence_reflects_as_the_mesh_predicts(run_case, cells, courant):
    run = run_case(packet(cells, courant))
    assert reflection(run) == pytest.approx(np.tan(np.pi / (2 * cells)) ** 2, rel=0.04)
    assert run.history["ledger_poynting"][-1] == pytest.approx(total(run)[-1] - total(run)[0], rel=1e-13)


@pytest.mark.parametrize(("admittance", "expected"), [(3, 0.5), (0.25, 0.6), (0, 1)])
def test_a_face_that_is_not_matched_reflects_by_fresnel(run_case, admittance, expected):
    run = run_case(packet(32), {"fields.admittance": admittance})
    assert reflection(run) == pytest.approx(expected, abs=0.01)


def oblique_packet(out_of_plane, cells=16, length=28):
    """Wavelength 1, at 45 degrees."""
    wave = "exp(-((x-14)/4.5)^2)*cos(sqrt(2)*pi*(x+y))"
    along, across = [0, 0, wave], [f"{wave}/sqrt(2)", f"-{wave}/sqrt(2)", 0]
    e, b = (along, across) if out_of_plane else ([f"-{wave}/sqrt(2)", f"{wave}/sqrt(2)", 0], along)
    fields = {"E": e, "B": b, "E_outside": [0, 0, 0], "B_outside": [0, 0, 0]}
    rows = round(cells * np.sqrt(2))
    return {
        "grid": {
            "cells": [length * cells, rows, 1],
            "length": [length, "sqrt(2)", 1],
            "boundaries": {"x": "open"},
        },
        "time": {"dt": 0.08, "steps": 540},
        "fields": fields,
        "solver": {"tolerance": 1e-8},
    }


@pytest.mark.parametrize(("out_of_plane", "expected"), [(True, 0.192), (False, 0.173)])
def test_light_at_45_degrees_reflects_near_the_limit_of_a_first_order_face(run_case, out_of_plane, expected):
    assert reflection(run_case(oblique_packet(out_of_plane))) == pytest.approx(expected, rel=0.05)


def test_a_layer_takes_most_of_what_the_face_reflects(run_case):
    layer = {"fields.conductivity": "x > 26 ? 6*((x-26)/2)^2 : 0"}
    run = run_case(packet(12), {"fields.conductivity": "x > 18 ? 6*((x-18)/2)^2 : 0", "time.steps": 560})
    assert reflection(run) < 6e-3 < reflection(run_case(packet(12)))
    assert run.history["ledger_layer"][-1] < -0.95 * total(run)[0]
    oblique = run_case(oblique_packet(True), layer)
    assert reflection(oblique) < 0.04


@pytest.mark.parametrize(("admittance", "expected"), [(1, 0.5), (3, 0)])
def test_the_admittance_matches_a_face_to_an_alfven_wave(run_case, admittance, expected):
    """Cold pairs of refractive index 3."""
    pulse = "1e-4*exp(-((x-250)/50)^2)"
    pairs = [
        {"name": name, "charge_to_mass": sign, "density": 4, "particles_per_cell": 2, "loading": "lattice",
         "drift": [0, 0, f"-{pulse}/3"]}
        for name, sign in (("e", -1), ("p", 1))
    ]  # fmt: skip
    case = {
        "grid": {"cells": [250, 1, 1], "length": [500, 1, 1], "boundaries": {"x": "open"}},
        "time": {"dt": 4, "steps": 375},
        "fields": {
            "B_external": [1, 0, 0],
            "E": [0, f"{pulse}/3", 0],
            "B": [0, 0, pulse],
            "admittance": admittance,
        },
        "species": pairs,
    }
    assert reflection(run_case(case)) == pytest.approx(expected, abs=0.012)


def empty_line(**fields):
    return {
        "grid": {"cells": [128, 1, 1], "length": [4, 1, 1], "boundaries": {"x": "open"}},
        "time": {"dt": 1 / 64, "steps": 1024},
        "fields": fields,
        "output": {"fields_every": 1024},
    }


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_a_wave_enters_an_empty_box_with_its_amplitude_and_phase(run_case, backend):
    wave = "tanh(t/2)*sin(2*pi*(x-t))"
    run = run_case(
        empty_line(E_outside=[0, f"(x<1)*{wave}", 0], B_outside=[0, 0, f"(x<1)*{wave}"]),
        {"strategy.backend": backend},
    )
    e = load_run(run.folder).snapshots[-1].mesh("E", "y")
    x = e.axes[0][:32]
    assert e.values[:32, 0, 0] == pytest.approx(np.sin(2 * np.pi * (x - 16)), abs=0.025)
    assert total(run)[-1] == pytest.approx(4 / (8 * np.pi), rel=0.01)
    assert run.summary["energy_error"] < 1e-13
    assert np.abs(load_run(run.folder).energy_change).max() < 1e-13


def test_a_current_sheet_radiates_pi_j_squared(run_case):
    run = run_case(empty_line(J_external=[0, "(abs(x-2) < 0.01)*32*tanh(t/2)*sin(2*pi*t)", 0]))
    given, left = (
        np.diff(run.history[name][[-129, -1]])[0] / 2 for name in ("ledger_antenna", "ledger_poynting")
    )
    assert given == pytest.approx(np.pi, rel=0.01)
    assert left == pytest.approx(-np.pi, rel=0.01)


def test_faces_and_layers_leave_the_initial_fields_alone(run_case):
    case = {
        "grid": {"cells": [5, 4, 3], "length": [1, 1, 1], "boundaries": dict.fromkeys("xyz", "open")},
        "time": {"dt": 0.7, "steps": 20},
        "fields": {"E": [1, 2, 3], "A": ["z", "2*x", "-3*y"], "conductivity": "5*x", "admittance": 4},
        "output": {"fields_every": 20},
    }
    last = load_run(run_case(case).folder).snapshots[-1]
    for record, values in (("E", (1, 2, 3)), ("B", (-3, 1, 2))):
        for axis, value in zip("xyz", values, strict=True):
            assert last.mesh(record, axis).values == pytest.approx(value, abs=1e-12)


def test_gauss_counts_the_charge_that_an_antenna_and_a_layer_move(run_case):
    case = {
        "grid": {"cells": [8, 6, 1], "length": [1, 1, 1]},
        "time": {"dt": 0.1, "steps": 20},
        "fields": {"J_external": ["sin(2*pi*x)", "t*cos(2*pi*y)", 0], "conductivity": "x<0.5"},
        "output": {"fields_every": 20},
    }
    run = run_case(case)
    assert np.abs(np.diff(load_run(run.folder).snapshots[-1].mesh("E", "x").values, axis=0)).max() > 1
    assert run.history["gauss_residual"].max() < 1e-11


def test_a_particle_mirrors_where_b_external_has_grown_as_its_pitch_angle_says(run_case):
    """A pitch angle of 45 degrees turns where B has doubled: at z = 15."""
    field = ["-(x-1)*(z-10)/25", "-(y-1)*(z-10)/25", "1+(z-10)^2/25"]
    case = {
        "grid": {"cells": [2, 2, 40], "length": [2, 2, 20], "boundaries": dict.fromkeys("xyz", "open")},
        "time": {"dt": 0.5, "steps": 900},
        "fields": {"B_external": field},
        "species": [{"name": "p", "charge_to_mass": 1, "particles": [[1, 1.02, 10, 0.02, 0, 0.02, 1e-12]]}],
        "diagnostics": [{"type": "width", "every": 10}],
        "output": {"fields_every": 900, "history_every": 100},
    }
    run = load_run(run_case(case).folder)
    assert run.diagnostic("width")["p.centre.z"].max() == pytest.approx(15, abs=0.1)
    stored = run.snapshots[-1].mesh("B_external", "z")
    assert stored.values[0, 0] == pytest.approx(1 + (stored.axes[2] - 10) ** 2 / 25)
    assert run.history["energy_magnetic"].max() < 1e-20
