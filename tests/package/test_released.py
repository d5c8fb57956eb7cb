"""What was written against release 1 builds against this tree's installation, and does what it did."""

import json
import re
import subprocess

import pytest
from installed import ROOT, SHORT, build, call, offers

pytestmark = pytest.mark.xdist_group("package")

RELEASE = ROOT / "tests/released/1"
# For each header that it installed: the headers that it included, and the names that it declared.
HEADERS = json.loads((RELEASE / "headers.json").read_text())
TARGETS = (RELEASE / "targets.txt").read_text().split()


def reached(header, includes_of):
    seen, waiting = set(), [header]
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += includes_of(name)
    return seen


def released_includes(header):
    return HEADERS[header]["includes"]


def needs_gpu_compiler(header):
    """The two loop headers choose their side themselves."""
    either = ("lib/exec/for_each.hpp", "lib/maxwell/for_each_site.hpp")
    through = reached(header, lambda name: [] if name in either else released_includes(name))
    return "lib/exec/vendor.hpp" in through or header.endswith(("_gpu.hpp", "profiler_ranges.hpp"))


def source_using(headers):
    lines = [f'#include "{header}"' for header in ["lib/exec/for_each.hpp", *headers]]
    names = sorted({name for header in headers for name in HEADERS[header]["names"]})
    lines += [f"namespace probe_{index} {{ using semipic::{name}; }}" for index, name in enumerate(names)]
    return "\n".join(lines) + "\n"


def test_the_example_runs_and_verifies(prefix, tmp_path):
    program = build(RELEASE / "example", prefix, tmp_path) / "my_semipic"
    assert offers(program, "deposit", tmp_path)["serial"]
    assert "agree" in call(program, "verify", "--quick", "--set=strategy.deposit=serial", cwd=tmp_path)
    case = prefix / "share/semipic/cases/two_stream.json"
    call(program, "run", case, "--out", "run", *SHORT, "--set=strategy.deposit=serial", cwd=tmp_path)
    assert json.loads((tmp_path / "run/run.json").read_text())["summary"]["energy_error"] < 1e-13


def test_a_program_that_steps_a_simulation_prints_what_it_did(prefix, tmp_path):
    program = build(RELEASE / "stepper", prefix, tmp_path) / "stepper"
    printed = call(program, ROOT / "tests/cli/format_1/case.json", cwd=tmp_path).splitlines()
    expected = (RELEASE / "stepper/printed.txt").read_text().splitlines()
    for line, old_line in zip(printed, expected, strict=True):
        way, preconditioner, iterations, *numbers = line.split()
        old_way, old_preconditioner, old_iterations, *old_numbers = old_line.split()
        assert (way, preconditioner) == (old_way, old_preconditioner)
        assert int(iterations) <= 1.2 * int(old_iterations)
        assert list(map(float, numbers)) == pytest.approx(list(map(float, old_numbers)), rel=1e-11, abs=0)


def test_each_header_still_brings_the_names_that_it_did(prefix):
    """A program may have included one header and used what that one included."""
    texts = {
        str(path.relative_to(prefix / "include/semipic")): path.read_text()
        for path in (prefix / "include/semipic").rglob("*.hpp")
    }
    includes = {name: re.findall(r'^#include "(.+)"', text, re.MULTILINE) for name, text in texts.items()}
    words = {name: set(re.findall(r"\w+", re.sub("//.*", "", text))) for name, text in texts.items()}
    assert len(HEADERS) == 236
    assert set(HEADERS) <= set(texts)
    for header in HEADERS:
        found = set().union(*(words[name] for name in reached(header, includes.get)))
        wanted = {name for old in reached(header, released_includes) for name in HEADERS[old]["names"]}
        assert [name for name in wanted if name.split("::")[-1] not in found] == [], header


def compile_headers(prefix, folder, source, settings):
    project = folder / "project"
    project.mkdir()
    (project / "headers.cpp").write_text(source)
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(headers LANGUAGES CXX)
        find_package(semipic REQUIRED)
        add_library(headers OBJECT headers.cpp)
        target_link_libraries(headers PRIVATE {" ".join(TARGETS)} MPI::MPI_CXX HDF5::HDF5)
        {settings}
    """)
    assert list(build(project, prefix, folder).rglob("headers.cpp.o"))


def test_every_host_header_name_and_target_compiles(prefix, tmp_path):
    assert len(TARGETS) == 18
    headers = [header for header in HEADERS if not needs_gpu_compiler(header)]
    headers.remove("strategies/solver/petsc_support.hpp")
    compile_headers(prefix, tmp_path, source_using(headers), "")


def test_the_petsc_header_compiles(prefix, tmp_path):
    if subprocess.run(["pkg-config", "--exists", "PETSc"], check=False).returncode != 0:
        pytest.skip("PETSc is not installed")
    settings = """
        find_package(PkgConfig REQUIRED)
        pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc)
        target_link_libraries(headers PRIVATE PkgConfig::PETSC)
    """
    compile_headers(prefix, tmp_path, source_using(["strategies/solver/petsc_support.hpp"]), settings)


def test_every_gpu_header_and_name_compiles(prefix, tmp_path):
    if "SEMIPIC_GPU_BACKEND cuda" not in (prefix / "lib/cmake/semipic/semipic-config.cmake").read_text():
        pytest.skip("this build has no CUDA")
    settings = """
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
        enable_language(CUDA)
        set_target_properties(headers PROPERTIES CUDA_ARCHITECTURES 90)
        set_source_files_properties(headers.cpp PROPERTIES LANGUAGE CUDA
                                    COMPILE_OPTIONS "-std=c++20;--expt-relaxed-constexpr")
    """
    compile_headers(prefix, tmp_path, source_using(list(filter(needs_gpu_compiler, HEADERS))), settings)
