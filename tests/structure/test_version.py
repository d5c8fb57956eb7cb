"""The program, the Python package and the citation file give one version."""

import re
from pathlib import Path

import pytest

import semipic

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("CMakeLists.txt", r"^project\(semipic VERSION ([\d.]+)"), ("CITATION.cff", r'^version: "(.+)"$')],
    ids=["cmake", "citation"],
)
def test_the_version_is_that_of_the_python_package(name, pattern):
    assert re.findall(pattern, (ROOT / name).read_text(), re.MULTILINE) == [semipic.__version__]
