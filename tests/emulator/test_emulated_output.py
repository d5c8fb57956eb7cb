"""What `verify` does not reach: the GPU's loading, diagnostics and output, against the reference's run."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from semipic import load_run

ROOT = Path(__file__).resolve().parents[2]
AXES = [
    {"of": "v_parallel", "bins": 4, "range": [-0.5, 0.5]},
    {"of": "energy", "bins": 4, "range": [1e-3, 1], "log": True},
]
CASE = {
    "grid": {"cells": [5, 4, 3], "length": [2.5, 2, 1.5], "boundaries": {"x": "open", "y": "pec"}},
    "time": {"dt": 0.5, "steps": 3},
    "smoothing": {"stencil": 27, "passes": 1},
    "fields": {"B": [0.2, 0, "0.3*y"], "B_external": [0, "0.1*x", 0]},
    "species": [
        {"name": "e", "charge_to_mass": -2, "particles_per_cell": 40, "thermal_speed": 0.2, "kappa": 3},
        {"name": "i", "charge_to_mass": 1, "particles_per_cell": 5, "velocity": ["0.2*u1", "0.05*n2", 0]},
    ],
    "output": {"fields_every": 3, "average_steps": 2, "extra_meshes": ["J", "JdotE", "heat_flux"]},
    "diagnostics": [
        {"type": "tracks", "species": ["e", "i"], "count": 9},
        {"type": "histogram", "species": ["e"], "axes": AXES, "region": {"x": [0.5, 2]}},
        *({"type": name} for name in ("work", "temperature", "momentum")),
    ],
}


@pytest.mark.parametrize(
    ("lanes", "backend", "relativistic", "sort"),
    [(32, "cuda", True, "packed"), (64, "hip", False, "incremental")],
)
def test_the_output_is_the_references(tmp_path, lanes, backend, relativistic, sort):
    program = ROOT / f"build-emulated{lanes}/bin/semipic"
    if not program.exists():
        pytest.skip(f"the preset emulated{lanes} is not built")

    def run(name, **strategy):
        path = tmp_path / f"{name}.json"
        path.write_text(json.dumps(CASE | {"scheme": {"relativistic": relativistic}, "strategy": strategy}))
        subprocess.run([program, "run", path, "--out", tmp_path / name], check=True, timeout=600)
        return load_run(tmp_path / name)

    got, wanted = run("gpu", backend=backend, sort=sort), run("reference", backend="reference")
    for name in wanted.diagnostics:
        assert list(got.diagnostic(name)) == list(wanted.diagnostic(name))
        np.testing.assert_allclose(
            *(list(one.diagnostic(name).values()) for one in (got, wanted)), atol=1e-11, err_msg=name
        )
    for name, values in wanted.fields.items():
        np.testing.assert_allclose(got.fields[name], values, atol=1e-11, err_msg=name)
