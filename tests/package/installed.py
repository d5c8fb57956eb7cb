"""Runs commands, and builds outside projects, as a user of an installed semipic would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SEMIPIC_BIN", ROOT / "build/bin/semipic")).resolve().parents[1]
SHORT = ["--set", "time.steps=3", "--set", "strategy.backend=cpu"]


def call(*command, cwd):
    """No variable tells the program where its own files are."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SEMIPIC_")}
    environment |= {"SEMIPIC_PYTHON": sys.executable, "OMP_NUM_THREADS": "1"}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def offers(program, axis, cwd):
    return {
        offer["name"]: offer["available"]
        for offer in json.loads(call(program, "list", "--json", cwd=cwd))[axis]
    }


def build(project, prefix, folder):
    """Builds a copy of a CMake project, with no build type, and returns its build folder."""
    shutil.copytree(project, folder / "source")
    call("cmake", "-S", "source", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    call("cmake", "--build", "build", "-j", "2", cwd=folder)
    return folder / "build"
