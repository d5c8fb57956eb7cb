"""Many ranks give the one-rank answer. With SEMIPIC_TEST_BACKEND=cuda or hip, the runs use that backend."""

import itertools
import json
import os

import h5py
import numpy as np
import pytest

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")
WALLS = {"x": ["pec", "pmc"], "y": "periodic", "z": "pec"}
cpu_only = pytest.mark.skipif(BACKEND != "cpu", reason="left out of the short set for a GPU")


@pytest.fixture
def case(small_case):
    """Hot enough that particles cross between ranks in every step."""
    small_case["grid"] = {"cells": [7, 5, 11], "length": [0.7, 0.6, 1.3]}
    small_case["fields"]["E"] = ["0.01*sin(5*y)", "0.01*cos(3*z)", "0.01*x"]
    small_case["time"]["steps"] = 6
    small_case["strategy"]["backend"] = BACKEND
    return small_case


def final_state(run):
    """Each array of the last snapshot, with the particles in the order of their ids."""
    step = run.summary["steps"]
    arrays = {}
    with h5py.File(run.snapshot(step)) as file:
        data = file[f"data/{step}"]
        for name in "EB":
            arrays[name] = np.array([data[f"meshes/{name}/{axis}"] for axis in "xyz"])
        for name, group in data["particles"].items():
            ids = np.array(group["id"])
            order = np.argsort(ids)
            arrays[f"{name} ids"] = ids[order]
            for record in ("position", "momentum"):
                arrays[f"{name} {record}"] = np.array([group[f"{record}/{axis}"] for axis in "xyz"])[:, order]
    return arrays


@pytest.fixture
def compare(run_case):
    """Runs a case on one rank and on each count in `ranks`, the latter with `parallel` settings."""

    def run_and_compare(case, settings, ranks, parallel=None, agreement=1e-11, energy=1e-13):
        steps = case["time"]["steps"]
        settings = {"output.fields_every": steps, "output.particles_every": steps, **settings}
        serial = run_case(case, settings)
        expected = final_state(serial)
        assert serial.summary["energy_error"] < energy
        changes = {f"parallel.{key}": value for key, value in (parallel or {}).items()}
        for count in ranks:
            run = run_case(case, {**settings, **changes}, ranks=count)
            assert run.record["machine"]["ranks"] == count
            assert run.summary["energy_error"] < energy
            assert np.array_equal(run.history["particles"], serial.history["particles"])
            for column in ("energy_electric", "energy_magnetic", "gauss_residual"):
                np.testing.assert_allclose(run.history[column], serial.history[column], rtol=agreement)
            for name, values in final_state(run).items():
                if name.endswith("ids"):
                    assert np.array_equal(values, expected[name])
                else:
                    error = np.abs(values - expected[name]).max()
                    assert error <= agreement * np.abs(expected[name]).max(), f"{name} on {count} ranks"
        return run

    return run_and_compare


def strategy(sort, deposit, **more):
    return {"strategy.sort": sort, "strategy.deposit": deposit, **more}


def test_prime_grid_agrees_on_any_rank_count(case, compare):
    compare(case, {}, [2, 3, 4, 8] if BACKEND == "cpu" else [2, 4])


@pytest.mark.parametrize(
    ("sort", "deposit", "shape", "walls", "ranks", "overlap"),
    [
        pytest.param("none", "atomic", "tsc", False, 3, True, marks=cpu_only),
        pytest.param("full", "sorted", "cic", True, 4, True, marks=cpu_only),
        ("partial", "sorted", "tsc", True, 2, True),
        pytest.param("partial", "moment", "cic", False, 3, False, marks=cpu_only),
        pytest.param("incremental", "moment", "cic", True, 2, True, marks=cpu_only),
        pytest.param("incremental", "fused", "tsc", True, 8, False, marks=cpu_only),
    ],
)
def test_strategies_agree(case, compare, sort, deposit, shape, walls, ranks, overlap):
    case["shape"] = shape
    case["smoothing"] = {"stencil": 27 if shape == "tsc" else 7, "passes": 2 if overlap else 0}
    if walls:
        case["grid"]["boundaries"] = WALLS
    compare(case, strategy(sort, deposit), [ranks], {"overlap": overlap})


@cpu_only
@pytest.mark.parametrize(
    ("precision", "energy"),
    [
        ("single-position", 1e-13),
        ("single-position-velocity", 1e-6),
        ("single-particles-moments-fields-double-mass", 1e-6),
        ("single-particles-moments-fields", 1e-6),
    ],
)
def test_precisions_agree_to_their_rounding(case, compare, precision, energy):
    # Another order of addition can move a stored FP32 value by one place, 1.2e-7 of it, in each step.
    case["grid"]["boundaries"] = WALLS
    compare(case, {"strategy.precision": precision}, [2], agreement=1e-5, energy=energy)


@cpu_only
def test_petsc_agrees(semipic, case, compare):
    semipic.skip_unless_offered("solver", "petsc")
    case["grid"]["boundaries"] = WALLS
    compare(case, {"strategy.solver": "petsc"}, [3])


def listed(case, particles):
    """Replaces the plasma by light particles, as rows of position and velocity, in unit cells."""
    case["grid"]["length"] = case["grid"]["cells"]
    case["time"] = {"dt": 1, "steps": 4}
    case["species"] = [{"name": "test", "charge_to_mass": -1, "particles": [[*p, -1e-4] for p in particles]}]


@cpu_only
@pytest.mark.parametrize("sort", ["partial", "incremental"])
def test_particles_cross_two_and_a_half_subdomains(case, compare, sort):
    case["grid"] = {"cells": [8, 2, 1], "boundaries": {"x": "pec" if sort == "partial" else "periodic"}}
    listed(case, [[0.3 + 0.47 * i, 0.6, 0.5, 5 * (-1) ** i, 0.1, 0] for i in range(16)])
    run = compare(case, {"strategy.sort": sort}, [4], {"ranks": [4, 1, 1]})
    assert run.summary["traffic"]["particles"]["bytes"] > 0


@cpu_only
@pytest.mark.parametrize("sort", ["full", "incremental"])
def test_converging_beams_fill_one_rank(case, compare, sort):
    case["grid"] = {"cells": [13, 1, 1], "length": [13, 1, 1]}
    case["time"] = {"dt": 1, "steps": 2}
    beam = {"drift": ["(5.5 - x)/2.5", 0, 0], "density": 1e-6, "particles_per_cell": 500}
    case["species"] = [{"name": "beam", "charge_to_mass": -1, **beam}]
    run = compare(case, {"strategy.sort": sort}, [4])
    assert np.all(np.abs(final_state(run)["beam position"][0] - 5.5) < 0.5)


@cpu_only
def test_particles_on_the_last_rank_only(case, compare):
    for species in case["species"]:
        species["density"] = "z > 1.1 ? 1 : 0"
    compare(case, {}, [3], {"ranks": [1, 1, 3]})


@cpu_only
@pytest.mark.parametrize("shape", ["cic", "tsc"])
def test_particles_through_corners_where_ranks_and_walls_meet(case, compare, shape):
    case["shape"] = shape
    case["grid"] = {"cells": [4, 4, 4], "boundaries": WALLS}
    corners = [np.array(point) * 2.0 for point in np.ndindex(3, 3, 3)]
    diagonals = [np.array(signs) - 0.5 for signs in np.ndindex(2, 2, 2)]
    aimed = [(corner - 1.4 * v, v) for corner in corners for v in diagonals]
    listed(case, [[*x.tolist(), *v.tolist()] for x, v in aimed if np.all((x > 0) & (x < 4))])
    compare(case, {}, [8], {"ranks": [2, 2, 2]})


@pytest.mark.parametrize("transport", ["mpi", "mpi-device", "nccl", "rccl"])
def test_a_rank_sending_to_itself_agrees(semipic, case, compare, transport):
    if transport != "mpi":
        if BACKEND == "cpu":
            pytest.skip("it needs a GPU backend")
        semipic.skip_unless_offered("transport", transport)
    case["grid"]["boundaries"] = {"y": "pmc"}
    parallel = {"self_exchange": True, "transport": transport}
    traffic = compare(case, {"strategy.sort": "incremental"}, [1], parallel).summary["traffic"]
    assert all(exchange["bytes"] > 0 for exchange in traffic.values())


def messages(run):
    return [line for line in run.stderr.splitlines() if line.startswith("semipic:")]


@cpu_only
@pytest.mark.parametrize(
    ("settings", "status", "named"),
    [
        ({"grid.cells": [2, 1, 1]}, 3, "grid.cells"),
        ({"parallel.ranks": [2, 1, 1]}, 3, "parallel.ranks"),
        ({"time.dtt": 1}, 2, "time.dtt"),
        ({"solver.max_iterations": 1}, 1, "residual"),
    ],
)
def test_an_error_on_all_ranks_gives_one_message(case, run_case, settings, status, named):
    (message,) = messages(run_case(case, settings, ranks=3, status=status, timeout=30))
    assert named in message


@cpu_only
def test_an_error_on_one_rank_ends_all_with_one_message(semipic, case, write_case, tmp_path):
    def arguments(path):
        return ["run", str(path), "--out", str(tmp_path / "out")]

    last_rank = [":", "-n", "1", semipic.path, *arguments(tmp_path / "absent.json")]
    (message,) = messages(semipic(*arguments(write_case(case)), *last_rank, ranks=2, status=2, timeout=30))
    assert "absent.json" in message


@cpu_only
@pytest.mark.parametrize(
    ("key", "name", "status"), [("halo_transport", "nccl", 3), ("transport", "pigeon", 2)]
)
def test_check_refuses_a_transport_by_its_key(semipic, case, write_case, key, name, status):
    done = semipic("check", write_case(case), "--set", f"parallel.{key}={name}", status=status)
    assert f"parallel.{key}" in done.stderr


@cpu_only
def test_timeline_holds_every_step_of_every_rank(case, run_case):
    run = run_case(case, {"output.timeline": True}, ranks=2)
    events = json.loads((run.folder / "timeline.json").read_text())["traceEvents"]
    for rank in range(2):
        solves = [event for event in events if event["pid"] == rank and event["name"] == "solve"]
        assert [event["args"]["step"] for event in solves] == [1, 2, 3, 4, 5, 6]
        assert all(a["ts"] + a["dur"] <= b["ts"] for a, b in itertools.pairwise(solves))


@pytest.mark.parametrize(("shape", "split"), [("cic", [1, 2, 1]), ("tsc", [2, 1, 1])])
def test_a_rank_clears_what_its_neighbour_adds_to_its_empty_rows(compare, case, shape, split):
    """The box is large and mostly empty, so each rank clears only a part of M."""
    case["grid"] = {"cells": [24, 24, 16], "length": [2.4, 2.4, 1.6]}
    case["time"]["steps"] = 3
    at_border = "x > 0.9 && x < 1.2 && y > 0.9 && y < 1.2 && z < 0.2"
    far_inside = "x > 1.7 && x < 1.9 && y > 1.7 && y < 1.9 && z > 0.8 && z < 1"
    for species in case["species"]:
        species |= {"density": f"({at_border}) || ({far_inside})", "thermal_speed": 0.002}
    compare(case, {"shape": shape, "strategy.sort": "full"}, [2], {"ranks": split})
