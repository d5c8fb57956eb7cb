"""`semipic reproduce` and the cases that it runs."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from semipic.reproduce.catalog import EXPERIMENTS
from semipic.reproduce.physics.case_experiment import runs_of

CASES = Path(__file__).resolve().parents[2] / "experiments" / "cases"
NAMES = sorted(path.stem for path in CASES.glob("scales/*.json"))
RESULTS = CASES.parents[1] / "results"
FEW = "--set=species.*.particles_per_cell=4"


@pytest.mark.parametrize(
    ("name", "scale"), [(one.name, scale) for one in EXPERIMENTS if one.name in NAMES for scale in one.scales]
)
def test_every_scale_passes_check(semipic, name, scale):
    scales = json.loads((CASES / "scales" / f"{name}.json").read_text())
    for run, settings in runs_of(scales[scale]).items():
        flags = [f"--set={setting}" for setting in settings]
        ranks = 32 if scale == "paper" and name in ("turbulence", "reconnection") else 1
        done = semipic("check", CASES / f"{name}.json", *flags, "--ranks", ranks, status=None)
        assert done.returncode in ((0, 3) if run == "mma" else (0,)), done.stderr  # mma needs a GPU


def test_a_scale_that_an_experiment_lacks_is_refused(semipic, tmp_path):
    done = semipic("reproduce", "two_stream", "--scale=large", "--out", tmp_path, status=2)
    assert "only quick, gpu, paper" in done.stderr


def test_without_a_name_it_lists_the_experiments(semipic):
    assert set(NAMES) <= {line.split()[0] for line in semipic("reproduce").stdout.splitlines()}
    assert "two_stream" in semipic("reproduce", "two-stream", status=2).stderr


def test_a_run_is_drawn_later_in_another_place_and_never_replaced(semipic, tmp_path):
    first, moved = tmp_path / "first", tmp_path / "moved here"
    semipic("reproduce", "two_stream", "--out", first, FEW, "--run-only")
    assert not list(first.glob("*.png"))
    assert "--overwrite" in semipic("reproduce", "two_stream", "--out", first, status=2).stderr
    shutil.move(first, moved)
    assert "0.3539" in semipic("reproduce", "two_stream", "--out", moved, "--redraw").stdout
    page = (moved / "results.md").read_text()
    assert "--scale quick --set 'species.*.particles_per_cell=4'" in page
    assert page.count("| pass |") == 4
    assert len(list(moved.glob("*.png"))) == 2


def test_kept_data_redraw_the_same_page_with_one_command(semipic, tmp_path):
    run, kept = tmp_path / "run", tmp_path / "results" / "two streams"
    semipic("reproduce", "two_stream", "--out", run, FEW, "--keep", kept)
    drawn = {path.name: path.read_bytes() for path in kept.iterdir() if path.suffix != ".zip"}
    assert len(drawn) == 3
    with zipfile.ZipFile(kept / "data.zip") as data:
        record = json.loads(data.read("run/run.json"))
    assert "host" not in record["machine"]
    assert "step_times" not in record
    for again in (["--out", run, "--redraw", "--keep", kept], ["--out", kept]):
        assert "--overwrite" in semipic("reproduce", "two_stream", *again, status=2).stderr

    shutil.rmtree(run)
    for name in drawn:
        (kept / name).unlink()
    assert "--overwrite" in semipic("reproduce", "two_stream", "--out", run, "--keep", kept, status=2).stderr
    semipic("reproduce", "--redraw", "--out", kept.parent)
    assert {name: (kept / name).read_bytes() for name in drawn} == drawn

    (kept / "data.zip").write_bytes((kept / "data.zip").read_bytes()[:1000])
    assert "data.zip" in semipic("reproduce", "--redraw", "--out", kept.parent, status=2).stderr
    assert str(kept) in semipic("reproduce", "--redraw", "--out", kept, status=2).stderr


def test_seeds_give_the_scatter_that_bounds_a_run(semipic, tmp_path):
    small = [
        "reproduce",
        "whistler",
        "--out",
        tmp_path,
        "--set=constants.nx=128",
        "--set=time.steps=1000",
        FEW,
    ]
    assert "--seeds" in semipic(*small, "--seeds=1", status=2).stderr
    semipic(*small, "--seeds=3", "--run-only")
    first = (tmp_path / "seed_101/run/run.json").stat().st_mtime_ns
    assert "Standard deviation" in semipic(*small, "--seeds=4").stdout
    assert (tmp_path / "seed_101/run/run.json").stat().st_mtime_ns == first
    record = json.loads((tmp_path / "whistler_quick.json").read_text())
    assert record["command"].endswith("--seeds 4")
    assert [len(set(values)) for values in record["samples"].values()] == [4, 4]


def test_a_run_too_short_for_the_fit_is_refused(semipic, tmp_path):
    done = semipic("reproduce", "two_stream", "--out", tmp_path, FEW, "--set=time.steps=600", status=2)
    assert "window from 10 to 25" in done.stderr


@pytest.mark.parametrize(("name", "verdicts"), [("drift_waves", ["FAIL"]), ("another", [])])
def test_noise_is_no_drift_wave_and_a_run_without_their_table_is_drawn(semipic, tmp_path, name, verdicts):
    settings = ["grid.cells=[12,32,8]", "constants.Lz=2", "constants.duration=0.5", "constants.steps=40"]
    flags = [f"--set={one}" for one in (*settings, f"diagnostics.drift_waves.name={name}")]
    rows = semipic("reproduce", "reconnection", "--out", tmp_path, FEW, *flags, status=1).stdout.splitlines()
    assert [row.split()[-1] for row in rows if row.startswith("its power there")] == verdicts
    assert (tmp_path / "fig22_drift_instabilities.png").exists()


def test_the_turbulence_modes_are_whistlers_with_a_tenth_of_the_energy():
    text = (CASES / "turbulence.json").read_text()
    fields = json.loads(text[text.index("\n{") :])["fields"]
    de = 1836**-0.5
    b0 = de / np.sqrt(5)
    assert len({tuple(mode["n"]) for mode in fields["A"]["modes"]}) == 150
    for potential, electric in zip(fields["A"]["modes"], fields["E"]["modes"], strict=True):
        assert (potential["n"], potential["phase"]) == (electric["n"], electric["phase"])
        k = 2 * np.pi * np.array(potential["n"]) / (60 * de)
        size = np.linalg.norm(k)
        a, e = (np.array(mode["cos"]) - 1j * np.array(mode["sin"]) for mode in (potential, electric))
        b = 1j * np.cross(k, a)
        omega = 1836 * b0 * size * abs(k[2]) * de**2 / (1 + (size * de) ** 2)
        assert np.vdot(b, b).real / 2 == pytest.approx(0.1 * b0**2 / 150, rel=1e-4)
        np.testing.assert_allclose(np.cross(k, e) / omega, b, atol=1e-6 * b0)
        assert np.cross(b.real, b.imag)[2] > 0  # under exp(-i omega t) it turns with the electrons


def test_a_setting_cannot_leave_the_code_fence(semipic, tmp_path):
    semipic("reproduce", "two_stream", "--out", tmp_path, FEW, "--set=name=a\n```\n# b")
    fenced = (tmp_path / "results.md").read_text().split("````")
    assert ["# b" in part for part in fenced] == [False, True, False]


@pytest.mark.parametrize(("tolerance", "verdict"), [(1e-10, "pass"), (1e-4, "FAIL")])
def test_the_ladder_tabulates_every_method_and_judges_the_true_residual(
    semipic, tmp_path, tolerance, verdict
):
    small = ["constants.n=4", "time.steps=1", f"solver.tolerance={tolerance}"]
    # The status also depends on a speed-up, which means nothing at this size.
    semipic(
        "reproduce", "solvers", "--out", tmp_path, *(f"--set={setting}" for setting in small), status=None
    )
    page = (tmp_path / "results.md").read_text()
    assert f"| at most 1e-10 | {verdict} |" in page
    assert f"4 x 4 x 4 cells, with solver.tolerance = {tolerance}." in page
    methods = [line for line in page.splitlines() if line.startswith(("| gmres", "| bicgstab", "| auto"))]
    assert [line.count("(") for line in methods] == [6] * 16
    assert len(list(tmp_path.glob("*.png"))) == 2


SMALL_SHOCK = [
    "constants.length=36",
    "constants.gyrations=12",
    "constants.dx=0.2",
    "constants.dt=0.5",
    "constants.ppc=40",
]


@pytest.mark.parametrize(("fault", "failing"), [(None, None), ("species.*.inject=false", "upstream n_i")])
def test_the_shock_needs_its_inflow(semipic, tmp_path, fault, failing):
    flags = [f"--set={setting}" for setting in SMALL_SHOCK + [fault] * bool(fault)]
    done = semipic("reproduce", "shock", "--out", tmp_path, *flags, status=1 if fault else 0)
    assert not fault or "FAIL" in next(line for line in done.stdout.splitlines() if line.startswith(failing))
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_a_wind_of_another_pressure_moves_the_magnetopause_out_of_bounds(semipic, tmp_path):
    heavy = [
        "constants.cells=3",
        "constants.transits=1",
        "diagnostics.*.every=1",
        "species.ions.charge_to_mass=0.1",
    ]
    done = semipic("reproduce", "magnetosphere", "--out", tmp_path, *(f"--set={s}" for s in heavy), status=1)
    assert "FAIL" in next(line for line in done.stdout.splitlines() if line.startswith("stand-off"))
    assert len(list(tmp_path.glob("*.png"))) == 3


@pytest.mark.parametrize("name", sorted(path.parent.name for path in RESULTS.glob("*/data.zip")))
def test_a_page_of_results_follows_from_its_data(semipic, tmp_path, name):
    (tmp_path / name).mkdir()
    shutil.copy(RESULTS / name / "data.zip", tmp_path / name)
    semipic("reproduce", "--redraw", "--out", tmp_path)
    assert (tmp_path / name / "results.md").read_text() == (RESULTS / name / "results.md").read_text()
