"""Fixtures for the tests that drive the `semipic` program as a user would."""

import csv
import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from studies import Study

ROOT = Path(__file__).resolve().parents[2]

# Containers run as root, and have fewer cores than some tests have ranks.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: a long trial, shortened unless SEMIPIC_FULL_TRIALS=1")


class Process(subprocess.Popen):
    """A test that fails inside its `with` does not wait for a long run to end."""

    def __exit__(self, error_type, *details):
        if error_type is not None:
            self.kill()
        return super().__exit__(error_type, *details)


class Program:
    """`semipic("list", "--json")` runs the program and asserts its exit status (any, with `status=None`)."""

    def __init__(self, path):
        self.path = path

    def command(self, *arguments, ranks=1):
        if ranks > 1 and shutil.which("mpirun") is None:
            pytest.skip("mpirun is not installed")
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, str(self.path), *map(str, arguments)]

    @staticmethod
    def environment(changes=None):
        """A value of None removes the variable."""
        merged = {**os.environ, **ENVIRONMENT, **(changes or {})}
        return {name: value for name, value in merged.items() if value is not None}

    def start(self, *arguments, ranks=1, env=None, **popen):
        return Process(
            self.command(*arguments, ranks=ranks),
            env=self.environment(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen,
        )

    def __call__(self, *arguments, status=0, timeout=120, **options):
        with self.start(*arguments, **options) as process:
            stdout, stderr = process.communicate(timeout=timeout)
        assert status is None or process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def offers(self, axis, **options):
        """The lines of `semipic list` for one axis, by name."""
        return {offer["name"]: offer for offer in json.loads(self("list", "--json", **options).stdout)[axis]}

    def skip_unless_offered(self, axis, name):
        offer = self.offers(axis)[name]
        if not offer["available"]:
            pytest.skip(offer["reason"])


@dataclass
class Run:
    """The folder of a finished `semipic run`, and what it printed."""

    folder: Path
    stdout: str = ""
    stderr: str = ""

    @property
    def record(self):
        return json.loads((self.folder / "run.json").read_text())

    @property
    def summary(self):
        return self.record["summary"]

    @property
    def history(self):
        with (self.folder / "history.csv").open(newline="") as file:
            rows = list(csv.reader(file))
        return {name: np.array([float(row[i]) for row in rows[1:]]) for i, name in enumerate(rows[0])}

    def snapshot(self, step):
        return self.folder / "openpmd" / f"data_{step:08d}.h5"

    def checkpoint(self, step):
        return self.folder / "checkpoints" / f"checkpoint_{step:08d}.h5"


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def semipic():
    return Program(Path(os.environ.get("SEMIPIC_BIN", ROOT / "build/bin/semipic")).resolve())


@pytest.fixture
def small_case():
    """A warm, magnetised plasma on an awkward grid; a step takes about a millisecond."""
    return {
        "name": "small",
        "grid": {"cells": [5, 4, 3], "length": [1.0, 0.9, 0.6]},
        "time": {"dt": 0.1, "steps": 4},
        "fields": {"B": [0.02, 0.01, 0.03]},
        "species": [
            {"name": "electrons", "charge_to_mass": -16, "particles_per_cell": 4, "thermal_speed": 0.2},
            {"name": "ions", "charge_to_mass": 1, "particles_per_cell": 3, "thermal_speed": 0.05},
        ],
        "strategy": {"backend": "cpu"},
    }


@pytest.fixture
def write_case(tmp_path):
    """Writes a dict as a JSON file, and returns the path."""
    numbers = itertools.count()

    def write(case):
        path = tmp_path / f"case_{next(numbers)}.json"
        path.write_text(json.dumps(case))
        return path

    return write


@pytest.fixture
def run_case(semipic, write_case, tmp_path):
    """`run_case(case, {"time.steps": 2}, "--resume", out=folder, ranks=2, status=0)` gives a Run."""
    numbers = itertools.count()

    def run(case, settings=None, *flags, out=None, **options):
        path = write_case(case) if isinstance(case, dict) else case
        folder = out or tmp_path / f"run_{next(numbers)}"
        changes = [f"--set={key}={json.dumps(value)}" for key, value in (settings or {}).items()]
        done = semipic("run", path, "--out", folder, *changes, *flags, **options)
        return Run(folder, done.stdout, done.stderr)

    return run


@pytest.fixture
def study(semipic, write_case, small_case, tmp_path):
    return Study(semipic, write_case, small_case, tmp_path / "résultats 1")
