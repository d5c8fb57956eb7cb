"""Runs the code of docs/guide-field.md, on a coarser mesh and for a shorter time."""

import re
import shlex

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

SMALL = [
    "grid.cells=[30,32,1]",
    "species.*.particles_per_cell=4",
    "constants.steps=30",
    "constants.duration=0.39",
]


def test_the_tutorial_goes_from_the_case_to_its_figures(semipic, root, tmp_path, monkeypatch):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (root / "docs/guide-field.md").read_text(), re.DOTALL))
    assert len(blocks["python"].splitlines()) < 15
    monkeypatch.chdir(tmp_path)
    out = tmp_path / "out"
    out.mkdir()
    (tmp_path / "experiments").symlink_to(root / "experiments")
    (out / "guide_field.json").write_text(blocks["json"])
    matrix, report = (shlex.split(line)[1:] for line in blocks["sh"].splitlines())
    semipic(
        *matrix, *(f"--set={setting}" for setting in [*SMALL, "output.fields_every=6", "reference=false"])
    )
    assert semipic(*report).stderr == ""
    page = (out / "guide_field/report.html").read_text()
    order = ["Each kind of energy", "Reconnection, from", "The last snapshot of each row", "Time per step"]
    assert sorted(order, key=page.index) == order

    matplotlib.use("agg")
    names = {}
    exec(blocks["python"], names)
    plt.close("all")
    assert all((out / f"{name}.pdf").stat().st_size > 5000 for name in ("rate", "sheets", "ohm"))
    guide = names["scan"].gather(lambda run: run.fields["B.z"][0].mean())
    np.testing.assert_allclose(guide, 0.039 * guide["constants.guide"])
    assert names["rate"]["row"].values.tolist() == ["guide=0", "guide=0.5", "guide=1"]
    # The seed's flux is 0.4 B0 d, of which the mean over two rows of cells keeps 0.89.
    flux = names["plasma"].reconnected_flux(names["psi"]).isel(time=0)
    assert flux.values == pytest.approx(0.89 * 0.4 * 0.039 * 0.5, rel=0.02)
