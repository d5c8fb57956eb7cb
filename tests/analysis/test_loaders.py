"""The readers, on files made here with known values."""

import json

import h5py
import numpy as np
import pytest

from semipic import BadInput, load_matrix, load_run, read_table
from semipic.report.diagnostic_figure import diagnostic_figure
from semipic.style import new_figure, plain, save_figure
from semipic.text import duration, flattened


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"input": {"name": "made"}}))
    return tmp_path


def constant(group, name, value, count):
    group.create_group(name).attrs.update(value=value, shape=[count])


def test_a_history_keeps_every_digit_and_drops_a_torn_last_line(folder):
    (folder / "history.csv").write_text("step,energy_total\n0,2\n1,2.0000000000000004\n2,2.5e-")
    run = load_run(folder)
    assert run.history["step"].tolist() == [0, 1]
    assert run.energy_change.tolist() == [0, 2.0**-52]


def test_a_table_may_have_no_rows_but_no_short_ones(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b\n")
    assert {name: column.size for name, column in read_table(path).items()} == {"a": 0, "b": 0}
    path.write_text("a,b\n1\n")
    with pytest.raises(BadInput, match=r"table\.csv"):
        read_table(path)


def test_a_snapshot_gives_coordinates_and_particles_in_order_of_id(folder):
    (folder / "openpmd").mkdir()
    (folder / "openpmd/data_00000020.h5.part").touch()
    with h5py.File(folder / "openpmd/data_00000010.h5", "w") as file:
        b = file.create_group("data/10/meshes/B")
        b.attrs.update(gridGlobalOffset=[0, 0, 1], gridSpacing=[1, 2, 4])
        b.create_dataset("y", data=np.arange(6).reshape(3, 2, 1)).attrs["position"] = [0.5] * 3
        ions = file.create_group("data/10/particles/ions")
        ions.attrs.update(chargeToMass=-2, macroChargePerWeighting=-0.5)
        ions["id"], ions["weighting"] = np.array([9, 4], np.uint64), [2.0, 6.0]
        for axis in "xyz":
            ions[f"position/{axis}"], ions[f"momentum/{axis}"] = [0.25, 0.5], [1.0, 2.0]
            constant(ions, f"positionOffset/{axis}", 10, 2)
    (snapshot,) = load_run(folder).snapshots
    mesh, particles = snapshot.mesh("B", "y"), snapshot.particles("ions")
    assert [axis.tolist() for axis in mesh.axes] == [[0.5, 1.5, 2.5], [1, 3], [3]]
    assert mesh.values[2, 1, 0] == 5
    assert particles.id.tolist() == [4, 9]
    assert particles.position[:, 0].tolist() == [10.5, 10.25]
    assert particles.charge.tolist() == [-3, -1]


def test_a_missing_diagnostic_names_those_that_exist(folder):
    (folder / "diagnostics").mkdir()
    (folder / "diagnostics/modes.csv").write_text("step,time\n")
    with pytest.raises(BadInput, match="modes"):
        load_run(folder).diagnostic("../history")


def test_a_matrix_selects_and_labels_its_rows(tmp_path):
    rows = [
        {"strategy.deposit": deposit, "ranks": ranks, "status": status, "speedup": speedup}
        for deposit, ranks, status, speedup in [
            ("a", 1, "ok", 2),
            ("a", 2, "ok", None),
            ("b", 1, "skipped", None),
        ]
    ]
    axes = {"kernel": ["strategy.deposit"], "ranks": ["ranks"]}
    file = tmp_path / "copied.json"
    file.write_text(
        json.dumps({"name": "", "command": "", "machine": {}, "axes": axes, "baseline": {}, "rows": rows})
    )
    matrix = load_matrix(file)
    assert matrix.select({"ranks": 1}) == rows[:1]
    np.testing.assert_array_equal(matrix.column("speedup"), [2, np.nan])
    assert (matrix.label(rows[1]), matrix.label(rows[1], without="ranks")) == (
        "deposit=a, ranks=2",
        "deposit=a",
    )


def test_user_text_is_drawn_literally(tmp_path):
    figure, (axes,) = new_figure()
    axes.plot([0, 1], label=plain("_$\\frac{$\n"))
    assert len(axes.legend().get_texts()) == 1
    save_figure(figure, tmp_path / "figure.png")  # as mathtext, the label would raise here


def test_a_diagnostic_is_drawn_by_the_shape_of_its_columns():
    time = np.array([0.0, 1.0])
    table = {"step": time, "time": time, "E.x[3].re": time * 3, "E.x[3].im": time * 4}
    table |= {f"ions[{i}][{j}]": time * (10 * i + j) for i in range(4) for j in range(3)}
    modes, histogram = diagnostic_figure(table).axes[:2]
    assert modes.lines[0].get_ydata().tolist() == [0, 5]
    assert histogram.collections[0].get_array().reshape(3, 4)[2, 3] == 32


def test_values_read_as_people_write_them():
    assert [duration(s) for s in (0.99999, 0.0123, 2500)] == ["1 s", "12.3 ms", "2500 s"]
    assert flattened({"a": [{"b": [1, 2]}], "c": {}}) == {"a.0.b": [1, 2], "c": {}}
