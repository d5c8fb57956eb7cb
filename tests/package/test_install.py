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


def test_an_outside_deposit_appears_in_list_verify_and_matrix(prefix, tmp_path):
    program = build(ROOT / "docs/example", prefix, tmp_path) / "my_semipic"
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
