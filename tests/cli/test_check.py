"""`semipic check`: its refusals, and its estimates against real runs."""

import re
import resource

import pytest


def check(semipic, path, settings=(), *flags, **options):
    return semipic("check", path, *(f"--set={setting}" for setting in settings), *flags, **options)


def estimate(output, what):
    return int(re.search(rf"^{what} .*?\((\d+) bytes\)", output, flags=re.M)[1])


@pytest.fixture
def case_file(small_case, write_case):
    small_case["grid"] = {"cells": [12, 10, 8], "length": [2.4, 2.0, 1.6]}
    for species in small_case["species"]:
        species["particles_per_cell"] = 48
    return write_case(small_case)


def test_it_prints_the_resolution_in_plasma_units(semipic, case_file):
    settings = ["fields.B=[0,0,0.3]", "fields.B_external=[0.4,0,0]", "species.*.density=4"]
    done = check(semipic, case_file, settings)
    row = re.search(r"^electrons +(.*)", done.stdout, flags=re.M)[1]
    # w_p = 8, Omega_c = 8, thermal speed 0.2, dx = 0.2, dt = 0.1
    assert [float(value) for value in row.split()] == [12 * 10 * 8 * 48, 0.8, 0.8, 1.6, 8, 8, 0.1]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("setting", "status", "cause"),
    [
        ("time.step=3", 2, 'did you mean "steps"'),
        ("species.0.density=cos(9*x)", 2, "species.0.density"),
        ("strategy.deposit=momnet", 2, "moment"),
        ("strategy.precision=half", 2, "precision"),
        ("solver.petsc_options=-ksp_type cg", 2, "petsc_options"),
        ("parallel.transport=pigeon", 2, "transport"),
        ("initial_state=absent.h5", 2, "absent.h5"),
        ("strategy.deposit=mma", 3, "mma"),
        ("parallel.ranks=[2,1,1]", 3, "parallel.ranks"),
        ("grid.cells=[2048,2048,2048]", 3, "bytes"),
        ("species.*.particles_per_cell=3e6", 3, "bytes"),
    ],
)
def test_it_refuses_what_run_refuses(semipic, case_file, tmp_path, setting, status, cause):
    refusal = check(semipic, case_file, [setting], status=status).stderr
    assert cause in refusal
    assert (
        semipic("run", case_file, "--out", tmp_path / "out", "--set", setting, status=status).stderr
        == refusal
    )
    assert not (tmp_path / "out").exists()


def test_a_cluster_run_is_counted_in_64_bits_with_little_memory(semipic, case_file):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    settings = ["grid.cells=[2048,2048,2048]", "species.*.particles_per_cell=64", "species.0.density=1+x*y*z"]
    done = check(semipic, case_file, settings, "--ranks", 4096, preexec_fn=limit)
    assert str(2 * 64 * 2048**3) in done.stdout
    assert estimate(done.stdout, "memory") > 64 * 2 * 64 * 2048**3
    assert "the run needs" in done.stderr


def test_a_run_too_large_for_the_machine_is_refused_with_its_need(semipic, case_file, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    setting = "grid.cells=[128,128,128]"
    needed = estimate(check(semipic, case_file, [setting], preexec_fn=limit).stdout, "memory")
    done = semipic("run", case_file, "--out", tmp_path / "out", "--set", setting, status=3, preexec_fn=limit)
    assert f"{needed} bytes" in done.stderr


WALLS = 'grid.boundaries={"x":"pec","y":"pmc","z":"pec"}'
BALL = "species.*.density=(x-1.2)^2 + (y-1)^2 + (z-0.8)^2 < 0.5"


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, []),
        (1, ["strategy.sort=none", "strategy.deposit=atomic"]),
        (1, ["strategy.sort=full", "strategy.precision=single-particles-moments-fields"]),
        (1, ["shape=tsc", WALLS, "species.*.particles_per_cell=2"]),
        (1, ["species.*.thermal_speed=0.8", "solver.preconditioner=chebyshev"]),
        (1, [BALL, "species.*.particles_per_cell=200"]),
        (1, ["grid.cells=[4,1,1]", "species.*.particles_per_cell=20000"]),
        (1, ["species=[]"]),
        (1, ["output.fields_every=2", "output.particles_every=3", "output.checkpoint_every=1"]),
        (2, ["output.fields_every=1", "output.checkpoint_every=4"]),
    ],
)
def test_memory_and_disk_are_estimated_within_15_percent(semipic, run_case, case_file, ranks, settings):
    output = check(semipic, case_file, settings, "--ranks", ranks).stdout
    run = run_case(case_file, None, *(f"--set={setting}" for setting in settings), ranks=ranks)
    assert estimate(output, "memory") == pytest.approx(run.summary["peak_memory_bytes"], rel=0.15)
    written = sum(path.stat().st_size for path in run.folder.rglob("*") if path.is_file())
    assert estimate(output, "disk") == pytest.approx(written, rel=0.15, abs=4096)


@pytest.mark.parametrize("kind", ["momentum", "temperature"])
def test_the_disk_estimate_counts_every_column_of_a_diagnostic(
    semipic, run_case, small_case, write_case, kind
):
    small_case |= {"diagnostics": [{"type": kind}], "output": {"history_every": 0}}
    small_case["time"]["steps"] = 100
    path = write_case(small_case)
    written = sum(file.stat().st_size for file in run_case(path).folder.rglob("*") if file.is_file())
    assert estimate(check(semipic, path).stdout, "disk") == pytest.approx(written, rel=0.15)


def test_no_ranks_is_bad_input(semipic, write_case, small_case):
    assert "--ranks" in semipic("check", write_case(small_case), "--ranks=0", status=2).stderr


def test_a_moving_slab_takes_what_is_reported_and_does_not_grow(semipic, run_case, write_case):
    slab = {"density": "x < 6.4 ? 1 : 0", "drift": [0.2, 0, 0]}
    path = write_case(
        {
            "grid": {"cells": [1024, 1, 1], "length": [102.4, 0.1, 0.1]},
            "time": {"dt": 2, "steps": 40},
            "species": [
                {"name": "e", "charge_to_mass": -25, "particles_per_cell": 8000, **slab},
                {"name": "i", "charge_to_mass": 1, "positions_from": "e", **slab},
            ],
            "strategy": {"backend": "cpu"},
        }
    )
    early, late = (run_case(path, {"time.steps": steps}).summary for steps in (15, 60))
    assert late["peak_host_bytes"] < 1.1 * early["peak_host_bytes"]
    program = run_case(path, {"species.*.particles_per_cell": 1, "grid.cells": [16, 1, 1]}).summary[
        "peak_host_bytes"
    ]
    assert late["peak_memory_bytes"] == pytest.approx(late["peak_host_bytes"] - program, rel=0.1)
    assert estimate(check(semipic, path).stdout, "memory") == pytest.approx(
        late["peak_memory_bytes"], rel=0.1
    )
    assert late["peak_memory_bytes"] < 1.45 * 64 * late["particles"]


def test_a_whole_spectrum_takes_memory_in_proportion_to_the_cells(run_case):
    case = {
        "grid": {"cells": [4096, 1, 1], "length": [409.6, 1, 1]},
        "time": {"dt": 0.1, "steps": 1},
        "strategy": {"backend": "cpu"},
    }
    spectrum = {"type": "modes", "quantities": ["E.y"], "modes": {"x": {"from": 0, "to": 2048}}}
    bare, full = (run_case(case, {"diagnostics": items}).summary for items in ([], [spectrum]))
    assert full["peak_host_bytes"] - bare["peak_host_bytes"] < 2000 * 4096


def test_a_timeline_holds_no_memory_for_its_steps(run_case, small_case):
    small_case["grid"]["cells"] = [4, 1, 1]
    small_case["output"] = {"timeline": True, "history_every": 0}
    short, long = (run_case(small_case, {"time.steps": steps}).summary for steps in (5000, 15_000))
    assert long["peak_host_bytes"] - short["peak_host_bytes"] < 300 * 10_000


@pytest.mark.parametrize("options", ["", "-pc_type ilu"])
def test_petscs_memory_is_reported_and_estimated(semipic, run_case, case_file, options):
    semipic.skip_unless_offered("solver", "petsc")
    settings = [
        "strategy.solver=petsc",
        f"solver.petsc_options={options}",
        "grid.cells=[16,16,16]",
        "time.steps=1",
    ]
    summary = run_case(case_file, None, *(f"--set={setting}" for setting in settings)).summary
    assert summary["peak_memory_bytes"] == pytest.approx(summary["peak_host_bytes"], rel=0.1)
    assert estimate(check(semipic, case_file, settings).stdout, "memory") == pytest.approx(
        summary["peak_memory_bytes"], rel=0.25
    )
