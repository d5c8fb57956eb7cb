"""Includes point one way, and vendors and heavy libraries stay in their corners."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Each folder may include itself, those listed, and whatever they may include.
USES = {
    "lib/core": [],
    "lib/physics": ["lib/core"],
    "lib/exec": ["lib/core"],
    "lib/data": ["lib/physics", "lib/exec"],
    "lib/comm": ["lib/data"],
    "lib/maxwell": ["lib/comm"],
    "lib/particles": ["lib/comm"],
    "lib/diagnostics": ["lib/maxwell"],
    "lib/registry": ["lib/maxwell", "lib/particles", "lib/diagnostics"],
    "lib/step": ["lib/registry"],
    "lib/case": ["lib/diagnostics"],
    "lib/load": ["lib/case", "lib/particles"],
    "lib/io": ["lib/diagnostics"],
    "reference": ["lib/core"],
    "lib/run": ["lib/step", "lib/load", "lib/io", "reference"],
    "strategies": ["lib/registry", "lib/case"],
    "experiments/app/verify": ["lib/run"],
    "experiments/app/campaign": ["lib/run"],
    "experiments/app/ceilings": ["strategies"],
    "experiments/app/cli": [f"experiments/app/{name}" for name in ("campaign", "verify", "ceilings")],
    "lib/api": ["experiments/app/cli"],
}


def visible(folder):
    return {folder}.union(*map(visible, USES[folder]))


def sources(folder):
    return sorted((ROOT / folder).rglob("*.[ch]pp"))


def includes(path, brackets):
    return re.findall(rf"^#include {brackets[0]}(.+?){brackets[1]}", path.read_text(), re.MULTILINE)


def everything_included_by(path, seen):
    """The system headers that a file reaches through the project's own."""
    headers = set(includes(path, "<>"))
    for name in includes(path, '""'):
        if name not in seen:
            seen.add(name)
            headers |= everything_included_by(ROOT / name, seen)
    return headers


def test_every_library_folder_has_a_place_in_the_order():
    assert {f"lib/{path.relative_to(ROOT).parts[1]}" for path in sources("lib")} <= set(USES)


@pytest.mark.parametrize("folder", USES)
def test_includes_point_one_way(folder):
    allowed = tuple(f"{name}/" for name in visible(folder))
    assert sources(folder)
    wrong = [
        (path.name, name)
        for path in sources(folder)
        for name in includes(path, '""')
        if not name.startswith(allowed)
    ]
    assert wrong == []


def test_gpu_sources_include_no_host_library():
    compiled_for_gpu = [
        path
        for path in sources("lib") + sources("strategies")
        if path.name.endswith(("_gpu.cpp", "_kernels.cpp"))
    ]
    assert compiled_for_gpu
    for path in compiled_for_gpu:
        heavy = [
            name for name in everything_included_by(path, set()) if re.search("json|hdf5|mpi|petsc|fmt", name)
        ]
        assert heavy == [], path


def test_a_program_that_steps_a_simulation_needs_no_random123():
    """The installed package does not say where its headers are."""
    headers = [path for folder in ("api", "run", "step") for path in (ROOT / "lib" / folder).rglob("*.hpp")]
    assert "Random123/philox.h" in everything_included_by(ROOT / "lib/step/passage.cpp", set())
    assert [
        path.name for path in headers if "Random123/philox.h" in everything_included_by(path, set())
    ] == []


def test_only_the_portability_layer_asks_for_the_vendor():
    allowed = (
        "lib/exec/",
        "lib/core/portable.hpp",
        "strategies/frames/gpu/mma_tile.hpp",
        "strategies/frames/gpu/hints.hpp",
    )
    asking = [
        str(path.relative_to(ROOT))
        for folder in USES
        for path in sources(folder)
        if re.search("__CUDA|__HIP", path.read_text())
    ]
    assert asking
    assert [name for name in asking if not name.startswith(allowed)] == []


def test_the_architecture_page_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    named = re.findall(r"`((?:lib|strategies|reference|experiments)/[^`]*)`", page)
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
