"""The installed program, CMake package, .deb and Python package, each used outside the checkout."""

import json
import shutil
import sys

import pytest
from installed import BUILD, ROOT, SHORT, build, call, offers

# One worker takes them all, since installing and packaging write into the build folder.
pytestmark = pytest.mark.xdist_group("package")


def use(prefix, folder):
    """Runs a shipped case, with PETSc too if the build has it, and draws the report."""
    program = prefix / "bin/semipic"
    case = prefix / "share/semipic/cases/two_stream.json"
    assert offers(program, "solver", folder) == offers(BUILD / "bin/semipic", "solver", folder)
    for solver, available in offers(program, "solver", folder).items():
        if available:
            call(
                program,
                "run",
                case,
                "--out",
                solver,
                *SHORT,
                "--set",
                f"strategy.solver={solver}",
                cwd=folder,
            )
            assert json.loads((folder / solver / "run.json").read_text())["summary"]["energy_error"] < 1e-13
    call(program, "report", "gmres", cwd=folder)
    assert "<img" in (folder / "gmres/report.html").read_text()


def test_the_installed_program_runs_and_reports(prefix, tmp_path):
    use(prefix, tmp_path)


@pytest.mark.skipif(
    not (shutil.which("dpkg-shlibdeps") and shutil.which("file")), reason="needs dpkg-dev and file"
)
def test_the_deb_runs_and_reports(tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("*.deb")
    assert "libhdf5" in call("dpkg-deb", "--field", package, "Depends", cwd=tmp_path)
    call("dpkg-deb", "--extract", package, "root", cwd=tmp_path)
    use(tmp_path / "root/usr", tmp_path)


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    """The build folder of docs/example."""
    return build(ROOT / "docs/example", prefix, tmp_path_factory.mktemp("example"))


def test_a_build_with_no_type_is_optimised_and_one_with_a_type_is_left_alone(example, prefix, tmp_path):
    def compilations(folder):
        commands = call("ninja", "-t", "commands", cwd=folder).splitlines()
        return [command.split() for command in commands if " -c " in command]

    assert compilations(example)
    assert all("-O3" in words for words in compilations(example))
    debug = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Debug"]
    call("cmake", "-S", ROOT / "docs/example", "-B", ".", *debug, cwd=tmp_path)
    assert not any("-O3" in words for words in compilations(tmp_path))


def test_an_outside_program_finds_petsc_and_the_shipped_cases(example, tmp_path):
    program = example / "my_semipic"
    assert offers(program, "solver", tmp_path) == offers(BUILD / "bin/semipic", "solver", tmp_path)
    call(program, "reproduce", "two_stream", "--run-only", "--out", "out", *SHORT, cwd=tmp_path)
    assert list((tmp_path / "out").rglob("history.csv"))


def test_an_outside_preconditioner_is_verified_and_takes_its_option(example, prefix, tmp_path):
    program = example / "my_semipic"
    assert "jacobi" in call(program, "verify", "--quick", "--set=strategy.solver=gmres", cwd=tmp_path)

    def iterations(name, *settings):
        case = prefix / "share/semipic/cases/workloads/small.json"
        small = ["grid.cells=[12,20,1]", "constants.ppc=16", "smoothing.passes=0", "time.dt=2", *settings]
        call(program, "run", case, "--out", name, *SHORT, *(f"--set={item}" for item in small), cwd=tmp_path)
        return json.loads((tmp_path / name / "run.json").read_text())["summary"]["iterations_total"]

    plain = iterations("plain", "solver.preconditioner=none")
    assert iterations("jacobi", "solver.preconditioner=jacobi") < 0.8 * plain
    off = iterations("off", "solver.preconditioner=jacobi", "solver.options.weight=0")
    assert off == pytest.approx(plain, rel=0.05)


def test_an_outside_gpu_deposit_is_verified(example, tmp_path):
    program = example / "my_semipic"
    if not offers(program, "deposit", tmp_path).get("lanes"):
        pytest.skip("no GPU")
    assert "lanes" in call(program, "verify", "--set=strategy.deposit=lanes", cwd=tmp_path)


def test_an_outside_diagnostic_is_read_measured_and_recorded(example, prefix, tmp_path):
    program = example / "my_semipic"
    assert offers(program, "diagnostic", tmp_path)["rms_speed"]
    assert "rms_speed" in call(program, "list", "--schema", cwd=tmp_path)
    case = json.loads((prefix / "share/semipic/cases/workloads/line.json").read_text().split("\n", 1)[1])
    case["constants"] = {"n": 8, "ppc": 2000}
    case["diagnostics"] = [{"type": "rms_speed", "of": "ions", "every": 2}]
    (tmp_path / "matrix.json").write_text(json.dumps({"case": case, "reference": False}))
    call(program, "matrix", "matrix.json", "--out", "table", *SHORT, cwd=tmp_path)
    (run,) = (tmp_path / "table/runs").iterdir()
    header, *rows = (run / "diagnostics/rms_speed.csv").read_text().splitlines()
    assert header == "step,time,ions.speed"
    assert [float(row.split(",")[2]) for row in rows] == pytest.approx([0.0126 * 3**0.5] * 2, rel=0.02)
    call(program, "check", run / "run.json", cwd=tmp_path)


def test_the_example_session_balances_its_beam(example, prefix, tmp_path):
    printed = call(example / "beam", prefix / "share/semipic/cases/two_stream.json", "run", cwd=tmp_path)
    _, total, balance = zip(*(map(float, line.split()) for line in printed.splitlines()), strict=True)
    assert len(total) == 10
    assert total[-1] > (1 + 1e-9) * total[0]
    assert balance == pytest.approx([balance[0]] * 10, rel=1e-13, abs=0)
    assert (tmp_path / "run/checkpoints/checkpoint_00000010.h5").exists()


def test_only_listed_headers_and_what_they_need_are_installed(prefix):
    assert (prefix / "include/semipic/lib/run/session.hpp").exists()
    assert not (prefix / "include/semipic/lib/run/active_run.hpp").exists()


def test_an_outside_deposit_appears_in_list_verify_and_matrix(example, prefix, tmp_path):
    program = example / "my_semipic"
    assert offers(program, "deposit", tmp_path)["serial"]
    assert "serial" in call(program, "verify", "--set", "strategy.deposit=serial", cwd=tmp_path)

    matrix = {
        "case": str(prefix / "share/semipic/cases/two_stream.json"),
        "axes": {"strategy.deposit": ["sorted", "serial"]},
    }
    (tmp_path / "matrix.json").write_text(json.dumps(matrix))
    call(program, "matrix", "matrix.json", "--out", "table", *SHORT, cwd=tmp_path)
    rows = (tmp_path / "table/results.csv").read_text().splitlines()[1:]
    assert [row.split(",")[:2] for row in rows] == [["sorted", "ok"], ["serial", "ok"]]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_python_package_installs_and_reports(origin, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if origin == "wheel":
        shutil.copytree(ROOT / "analysis", tmp_path / "source")
        call(*pip, "wheel", "--no-deps", "./source", cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        requirement = f"git+{ROOT.as_uri()}#subdirectory=analysis"
    else:
        pytest.skip("not a git checkout")
    call(*pip, "install", "--no-deps", "--target", "site", requirement, cwd=tmp_path)

    site = tmp_path / "site"
    call(
        BUILD / "bin/semipic",
        "run",
        ROOT / "experiments/cases/two_stream.json",
        "--out",
        "run",
        *SHORT,
        cwd=tmp_path,
    )
    assert call(sys.executable, "-c", "import semipic; print(semipic.__file__)", cwd=site).startswith(
        str(site)
    )
    call(sys.executable, "-m", "semipic", "report", tmp_path / "run", cwd=site)
    assert "<img" in (tmp_path / "run/report.html").read_text()
