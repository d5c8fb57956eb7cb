"""A case gives the same start however it is run, and however its file was saved."""

import json

import h5py
import numpy as np
import pytest


def values(component):
    """openPMD stores a constant component as an attribute."""
    if isinstance(component, h5py.Group):
        return np.full(component.attrs["shape"], component.attrs["value"])
    return component[()]


def particles_of(run):
    """Rows of id, position, velocity and weight, by id."""
    with h5py.File(run.snapshot(0)) as file:
        tables = [
            np.column_stack(
                [values(group["id"])]
                + [values(group["position"][axis]) + values(group["positionOffset"][axis]) for axis in "xyz"]
                + [values(group["momentum"][axis]) for axis in "xyz"]
                + [values(group["weighting"])]
            )
            for group in file["data/0/particles"].values()
        ]
    table = np.concatenate(tables)
    return table[np.argsort(table[:, 0])]


@pytest.mark.parametrize("shape", ["cic", "tsc"])
def test_particles_do_not_depend_on_ranks_threads_or_backend(run_case, small_case, shape):
    small_case["species"].append(
        {"name": "listed", "charge_to_mass": 1, "particles": [[0.5, 0, 0.3, 9, -9, 9, 1]]}
    )
    settings = {
        "shape": shape,
        "grid.cells": [13, 7, 11],
        "grid.boundaries.z": "pec",
        "time.steps": 0,
        "output.particles_every": 1,
        # Some ranks have nothing to load, others several chunks, and the first half step crosses ranks.
        "species.0.density": "z < 0.2 && x + y < 1.3 ? 1 + x : 0",
        "species.0.particles_per_cell": 40,
        "species.0.thermal_speed": 5,
        "species.1.density": "z < 0.3",
    }
    expected = particles_of(run_case(small_case, settings))
    assert len(np.unique(expected[:, 0])) == len(expected) > 10000
    for other in [
        run_case(small_case, {**settings, "parallel.ranks": [1, 1, 3]}, ranks=3),
        run_case(small_case, settings, env={"OMP_NUM_THREADS": "3"}),
        run_case(small_case, {**settings, "strategy.backend": "reference"}),
    ]:
        np.testing.assert_array_equal(particles_of(other), expected)


def test_a_file_saved_on_windows_in_another_locale_gives_the_same_run(run_case, small_case, tmp_path):
    text = "// Température\r\n" + json.dumps(small_case, indent=2).replace("\n}", ",\n}").replace(
        "\n", "\r\n"
    )
    path = tmp_path / "mes cas" / "café n°1.json"
    path.parent.mkdir()
    path.write_bytes(text.encode("utf-16"))
    run = run_case(path, out=tmp_path / "résultats $(x) 1", env={"LC_ALL": "de_DE.UTF-8"})
    assert (run.folder / "history.csv").read_text() == (
        run_case(small_case).folder / "history.csv"
    ).read_text()


def test_an_oversized_file_is_refused_unread(semipic, tmp_path):
    path = tmp_path / "huge.json"
    with path.open("wb") as file:
        file.truncate(1 << 30)
    assert "limit of 512 MiB" in semipic("check", path, status=2).stderr
