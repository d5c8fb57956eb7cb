"""Snapshots and diagnostics as xarray datasets, on files made here with known values."""

import h5py
import numpy as np
import pytest
import xarray as xr
from made_runs import made_run, tracks_run, vector, write_diagnostic

from semipic import BadInput, Snapshot, units


def code(x, y, z, t):
    return x + 10 * y + 100 * z + 1000 * t


@pytest.fixture
def run(tmp_path):
    meshes = {**vector("E", code), **vector("B", code), "work": code, "flux.xyz": 7}
    return made_run(tmp_path, [4, 3, 1], [2, 3, 1], meshes, {"y": "open"}, times=(0, 0.5, 2))


def test_every_mesh_lies_on_its_own_coordinates_with_its_unit(run):
    fields = run.fields
    assert dict(fields.sizes) == {"time": 3, "x": 4, "y": 4, "xc": 4, "yc": 3}
    assert fields["E.x"].sel(x=1.5, y=3, time=0.5) == 531.5
    assert fields["B.x"].sel(xc=0.25, yc=2.5, time=2) == 2075.25
    assert (fields["flux.xyz"] == 7).all()
    assert fields["step"].values.tolist() == [0, 1, 2]
    assert [fields[name].units for name in ("B.x", "work", "xc")] == [units.FIELD, units.PRESSURE, "d_i"]


@pytest.mark.parametrize(
    "key",
    [
        {"time": [2, 0], "x": [3, 1, 1]},
        {"time": -1, "y": slice(None, None, -2)},
        {"x": slice(2, 2)},
        {"x": xr.DataArray([0, 3], dims="point"), "y": xr.DataArray([2, 1], dims="point")},
    ],
)
def test_a_selection_reads_what_the_whole_holds_there(run, key):
    lazy = run.fields["work"]
    xr.testing.assert_identical(lazy.isel(key).compute(), lazy.compute().isel(key))


def test_only_what_is_used_is_read(run, monkeypatch):
    reads, read = [], Snapshot.part
    monkeypatch.setattr(Snapshot, "part", lambda self, *a: reads.append((self.step, a[1])) or read(self, *a))
    selected = run.fields["E.x"].isel(time=[0, 2], y=1)
    assert "E.x" in repr(run.fields)
    assert reads == []
    selected.load()
    assert reads == [(step, (slice(0, 4), slice(1, 2), 0)) for step in (0, 2)]


def test_a_constant_record_is_read_and_a_snapshot_of_particles_passed_over(run):
    with h5py.File(run.snapshots[1].path, "a") as file:
        del file["data/1/meshes"]
    with h5py.File(run.snapshots[2].path, "a") as file:
        attrs = dict(file["data/2/meshes/E/y"].attrs)
        del file["data/2/meshes/E/y"]
        file.create_group("data/2/meshes/E/y").attrs.update(attrs, value=3.0, shape=[4, 4, 1])
    assert run.fields["E.y"].isel(x=1, y=2).values.tolist() == [0, 3]


def test_a_snapshot_that_differs_from_the_last_is_named_when_it_is_read(run):
    with h5py.File(run.snapshots[0].path, "a") as file:
        del file["data/0/meshes/work"]
    assert run.fields["work"][1:].max() > 0
    with pytest.raises(BadInput, match="data_00000000"):
        run.fields["work"].load()


def test_a_run_without_snapshots_names_the_key(tmp_path):
    with pytest.raises(BadInput, match=r"output\.fields_every"):
        made_run(tmp_path, [1, 1, 1], [1, 1, 1]).fields  # noqa: B018


def test_a_dataset_can_be_saved(run, tmp_path):
    run.fields.to_netcdf(tmp_path / "fields.nc", engine="scipy")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "fields.nc"), run.fields)


def test_tracks_are_gathered_by_id(tmp_path):
    tracks = tracks_run(tmp_path).dataset("paths")
    assert tracks["e_id"].values.tolist() == [3, 17]
    assert tracks["e.x"].sel(e_id=3, time=5) == 0.5
    assert tracks["e.vz"].sel(e_id=17).isnull().values.tolist() == [False] * 6 + [True] * 4
    assert (tracks["e.x"].units, tracks["e.vx"].units) == ("d_i", "c")


def test_columns_of_an_unknown_diagnostic_are_placed_by_subscript(run):
    columns = {"a[5][1]": 1, "a[-2][0]": 2, "a[5][0]": 3, "b.re": 4, "b.im": 5, "c.re": 6, "odd[name": 7}
    write_diagnostic(run, "own", [0.0], columns)
    own = run.dataset("own").isel(time=0)
    np.testing.assert_array_equal(own["a"], [[2, np.nan], [3, 1]])
    assert own["a_0"].values.tolist() == [-2, 5]
    assert [own[name].item() for name in ("b", "c.re", "odd[name")] == [4 + 5j, 6, 7]


def test_a_row_is_parsed_only_when_it_is_used_and_a_torn_one_is_dropped(run):
    path = write_diagnostic(run, "own", [0.0], {"a": 1})
    path.write_text("step,time,a\n0,0,1\n1,0.5,broken\n2,1,3\n3,1.5,4e")
    own = run.dataset("own")["a"]
    assert own.isel(time=[0, -1]).values.tolist() == [1, 3]
    with pytest.raises(BadInput, match=r"own\.csv"):
        own.load()
    path.write_text("step,time,a\n7,0,9\n")
    with pytest.raises(BadInput, match="changed"):
        own[0].load()


@pytest.mark.parametrize("text", ["step,time,a\n0,0\n", "a,b\n", "step,time,e[0][0]\n0,0,1\n"])
def test_a_malformed_diagnostic_is_named(tmp_path, text):
    request = {"name": "own", "type": "histogram", "axes": [{"of": "x", "bins": 1, "range": [0, 1]}]}
    run = made_run(tmp_path, [1, 1, 1], [1, 1, 1], diagnostics=[request])
    write_diagnostic(run, "own", [0.0], {}).write_text(text)
    with pytest.raises(BadInput, match=r"own\.csv"):
        run.dataset("own")
