"""The relativistic step: its energy, its order, its instabilities, and its agreement with the reference."""

import json

import numpy as np
import pytest
from relativistic_plasmas import BACKEND, case, pairs, speed_of

from semipic import load_run
from semipic.fits import growth_rate
from semipic.series import load_series

HOT_IONS = {
    "name": "p",
    "charge_to_mass": 1 / 1836,
    "positions_from": "e",
    "density": 0.5,
    "thermal_speed": 0.03,
}
WALLS = {"x": "pec", "y": ["pmc", "pec"], "z": "pmc"}


@pytest.mark.parametrize(
    ("cells", "dt", "steps", "settings"),
    [
        ([32, 1, 1], 0.5, 500, {}),
        ([32, 1, 1], 10, 500, {}),
        ([32, 1, 1], 0.5, 500, {"strategy.backend": "reference"}),
        ([12, 10, 1], 2, 200, {}),
        (
            [6, 5, 4],
            1,
            200,
            {"grid.boundaries": WALLS, "smoothing": {"stencil": 27, "passes": 2}, "shape": "tsc"},
        ),
        ([6, 5, 4], 1, 200, {"species.1": HOT_IONS, "scheme.gauss": "displace", "strategy.solver": "gmres"}),
        ([6, 5, 4], 1, 200, {"strategy.precision": "single-position", "strategy.deposit": "fused"}),
    ],
)
def test_a_hot_magnetised_plasma_keeps_its_energy(run_case, cells, dt, steps, settings):
    run = run_case(case(cells, 1, dt, steps, pairs(8, 1), fields={"B": [0, 0.3, 0.4]}), settings)
    assert run.summary["energy_error"] < 1e-14
    assert np.ptp(run.history["energy_electric"]) > 1e-4 * run.history["energy_total"][0]


def test_the_energy_of_a_cool_plasma_does_not_creep(run_case):
    assert run_case(case([16, 1, 1], 0.01, 0.3, 4000, pairs(32, 1e-4))).summary["energy_error"] < 1e-14


def wave(amplitude, dt, steps):
    drift = [f"{amplitude}*sin(pi*x/4)", f"{amplitude}*cos(pi*x/4)", 0]
    species = [
        {"name": name, "charge_to_mass": ratio, "particles_per_cell": 8, "loading": "lattice", **more}
        for name, ratio, more in (("e", -1, {"drift": drift}), ("i", 0.1, {}))
    ]
    fields = {"B": [0.3, 0, 0.5], "E": [0, 0, f"{amplitude}*cos(pi*x/4)"]}
    return case(
        [16, 1, 1], 0.5, dt, steps, species, fields=fields, shape="tsc", output={"fields_every": steps}
    )


def last_field(run):
    snapshot = load_run(run.folder).snapshots[-1]
    return np.array([snapshot.mesh("E", axis).values for axis in "xyz"])


@pytest.mark.parametrize(("magnetic_field", "order"), [("centred", 2), ("step", 1)])
def test_the_order_in_time(run_case, magnetic_field, order):
    settings = {"scheme.magnetic_field": magnetic_field}
    a, b, c = (last_field(run_case(wave(0.7, 2 / steps, steps), settings)) for steps in (100, 200, 400))
    assert np.log2(np.linalg.norm(a - b) / np.linalg.norm(b - c)) == pytest.approx(order, abs=0.05)


@pytest.mark.parametrize("amplitude", [1e-2, 1e-3, 1e-4, 1e-8])
def test_the_gap_to_the_classical_step_falls_as_the_square_of_the_amplitude(run_case, amplitude):
    classical = last_field(run_case(wave(amplitude, 0.2, 50), {"scheme": {"magnetic_field": "centred"}}))
    gap = np.abs(last_field(run_case(wave(amplitude, 0.2, 50))) - classical).max() / np.abs(classical).max()
    assert gap == pytest.approx(0.745 * amplitude**2, rel=0.01, abs=5e-15)


def beams(gamma, axis, wavenumber, rate, step):
    """The growth of one wave across or along two cold beams of electrons, over that of the theory."""
    species = [
        {"name": name, "charge_to_mass": -1, "particles_per_cell": 8, "loading": "lattice", "density": 0.5,
         "drift": [sign * speed_of(gamma) * (a == axis) for a in range(3)]}
        for name, sign in (("forth", 1), ("back", -1))
    ]  # fmt: skip
    field = ("E", "B")[axis]
    seed = [f"1e-10*sin({wavenumber}*x)" if a == 2 * axis else 0 for a in range(3)]
    probe = {"name": "wave", "type": "modes", "quantities": [("E.x", "B.z")[axis]], "modes": {"x": [1]}}
    spacing = 2 * np.pi / wavenumber / 64
    return case(
        [64, 1, 1], spacing, step / rate, round(10 / step), species, fields={field: seed}, diagnostics=[probe]
    )


def measured_rate(run, rate):
    series = load_series(load_run(run.folder), "wave")
    (amplitude,) = series.values.values()
    return growth_rate(series.time, np.abs(amplitude[:, 0]), 7 / rate, 10 / rate)


@pytest.mark.parametrize(
    ("gamma", "step", "share"), [(2, 0.02, 0.999), (10, 0.02, 0.989), (10, 0.005, 0.999)]
)
def test_two_streams_grow_at_the_relativistic_rate(run_case, gamma, step, share):
    rate = (8 * gamma**3) ** -0.5
    run = run_case(beams(gamma, 0, 3**0.5 * rate / speed_of(gamma), rate, step))
    assert measured_rate(run, rate) / rate == pytest.approx(share, abs=0.003)


@pytest.mark.parametrize(
    ("gamma", "magnetic_field", "share"),
    [(2, "centred", 0.999), (10, "centred", 0.999), (100, "centred", 0.999), (10, "step", 0.988)],
)
def test_filaments_grow_at_the_relativistic_rate(run_case, gamma, magnetic_field, share):
    square = 4 / gamma
    rate = np.sqrt(np.roots([1, square + gamma**-3, -square * speed_of(gamma) ** 2 / gamma]).max())
    run = run_case(beams(gamma, 1, square**0.5, rate, 0.05), {"scheme.magnetic_field": magnetic_field})
    assert measured_rate(run, rate) / rate == pytest.approx(share, abs=0.003)


@pytest.mark.parametrize(
    ("settings", "stable"),
    [
        ({}, True),
        ({"smoothing": {"stencil": 27, "passes": 2}}, True),
        ({"scheme.magnetic_field": "step"}, False),
    ],
)
def test_a_fast_neutral_flow_needs_a_centred_b(run_case, settings, stable):
    run = run_case(case([64, 1, 1], 0.5, 0.25, 600, pairs(16, 0.01, (speed_of(10), 0, 0))), settings)
    history = run.history
    share = (history["energy_electric"] + history["energy_magnetic"])[-1] / history["energy_total"][0]
    assert share < 3e-5 if stable else share > 0.03
    assert ("warning" in run.stderr) != stable


@pytest.mark.parametrize(
    ("drift", "steps", "warned"),
    [
        ((speed_of(10), 0, 0), 600, True),
        ((speed_of(10), 0, 0), 100, False),
        ((0, 0, 0.99), 600, False),
        ((0.5, 0, 0), 600, False),
    ],
)
def test_a_long_fast_flow_in_a_plane_is_warned_of(semipic, write_case, drift, steps, warned):
    done = semipic("check", write_case(case([8, 8, 1], 0.5, 0.25, steps, pairs(8, 0.01, drift))))
    assert ("Cherenkov" in done.stderr) == warned


@pytest.fixture
def everything():
    setup = case([6, 5, 4], 0.5, 0.5, 12, pairs(6, 0.5, (0.8, 0.3, 0)), output={"particles_every": 12})
    setup["grid"]["boundaries"] = {"x": "open", "y": ["open", "pec"], "z": ["pmc", "open"]}
    setup["species"][0]["at_walls"] = "absorb"
    setup["scheme"]["gauss"] = "displace"
    return setup | {
        "smoothing": {"stencil": 27, "passes": 1},
        "absorber": "(x-1.4)^2 + (y-1.2)^2 + (z-1)^2 < 0.3",
        "fields": {"B": [0, 0, 1], "E": [-0.3, 0.8, 0], "conductivity": "x > 2 ? x-2 : 0",
                   "B_external": [0, "1/(1+x^2)", 0], "J_external": ["0.01*sin(x+t)", 0, 0]},
    }  # fmt: skip


def test_the_ledger_closes_over_a_thousand_steps(run_case, everything):
    run = run_case(everything, {"time.steps": 1000, "output": {}})
    assert run.summary["energy_error"] < 1e-13
    assert run.history["ledger_injected"][-1] > 10 * run.history["energy_total"][-1]


@pytest.mark.parametrize(
    ("settings", "ranks"),
    [({"strategy.sort": "packed"}, 4), ({"strategy.deposit": "fused"}, 2), ({"strategy.sort": "partial"}, 3)],
)
def test_any_rank_count_has_the_particles_of_the_reference(run_case, everything, settings, ranks):
    runs = (
        run_case(everything, settings, ranks=ranks),
        run_case(everything, {"strategy.backend": "reference"}),
    )
    got, wanted = (load_run(run.folder).snapshots[-1].particles("p") for run in runs)
    assert np.array_equal(got.id, wanted.id)
    assert got.momentum == pytest.approx(wanted.momentum, abs=1e-9)
    assert got.position == pytest.approx(wanted.position, abs=1e-9)


@pytest.mark.parametrize(("backend", "ranks"), [(BACKEND, 1), (BACKEND, 2), ("reference", 1)])
def test_a_resume_repeats_the_run_bit_for_bit(run_case, everything, backend, ranks):
    everything |= {"strategy": {"backend": backend, "repeatable": True}, "output": {"checkpoint_every": 5}}
    whole = run_case(everything, ranks=ranks)
    parts = run_case(everything, {"time.steps": 5}, ranks=ranks)
    run_case(everything, {}, "--resume", out=parts.folder, ranks=ranks)
    assert (parts.folder / "history.csv").read_text() == (whole.folder / "history.csv").read_text()


def test_a_resume_may_change_the_ranks_but_not_the_law(run_case, everything):
    everything["output"] = {"checkpoint_every": 5}
    whole, parts = run_case(everything), run_case(everything, {"time.steps": 5})
    refused = run_case(everything, {"scheme.relativistic": False}, "--resume", out=parts.folder, status=2)
    assert "scheme.relativistic" in refused.stderr
    run_case(everything, {}, "--resume", out=parts.folder, ranks=3)
    assert parts.history["energy_electric"] == pytest.approx(whole.history["energy_electric"], rel=1e-9)


@pytest.mark.parametrize(
    ("settings", "status", "message"),
    [
        (
            {"strategy.precision": "single-position-velocity"},
            3,
            "precision=single-position-velocity: scheme.relativistic",
        ),
        (
            {"strategy.precision": "single-particles-moments-fields"},
            3,
            "precision=single-particles-moments-fields: ",
        ),
        ({"species.e.drift": [0.8, 0.6, 0]}, 2, "species.e.drift: reaches the speed of light"),
        ({"species.p.drift": ["x/2.5", 0, 0]}, 2, "species.p.drift: reaches the speed of light"),
        ({"species.p.drift": ["x < 1e-9 ? 1 : 0", 0, 0]}, 2, "species.p.drift: reaches the speed of light"),
        ({"species.e.velocity": ["n1", 0, 0]}, 2, "species.e.velocity, with the drift: reaches the speed"),
        (
            {"species.1": {"name": "p", "charge_to_mass": 1, "particles": [[1, 1, 1, 0, 1, 0, 0]]}},
            2,
            "species.p.particles.0: its speed 1 is not below",
        ),
    ],
)
def test_check_refuses(semipic, write_case, everything, settings, status, message):
    flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    assert message in semipic("check", write_case(everything), *flags, status=status).stderr


def test_loading_refuses_a_drift_that_check_did_not_sample(run_case):
    setup = case([4, 1, 1], 1, 0.5, 1, pairs(64, 0, ("x > 3.9 ? 1.1 : 0", 0, 0)))
    assert "species.e.drift: reaches the speed of light" in run_case(setup, status=2).stderr
