"""The tables and records of a finished experiment as one small file, from which it can be drawn again."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semipic.errors import BadInput
from semipic.table import read_record, whole_file

ARCHIVE = "data.zip"
_KEPT = (".csv", ".json", ".npz")
_REPEATED = ("case.json", "results.csv")  # run.json and results.json hold the same
_MOST_STEP_TIMES = 100  # a benchmark's samples stay; a long run's would be most of its data


def _publishable(path: Path) -> bytes:
    """Records lose the name of the host, and a matrix its command line, which has the user's paths."""
    if path.name not in ("run.json", "results.json"):
        return path.read_bytes()
    record = read_record(path)
    for part in (record.get("machine", {}), *record.get("rows", ())):
        part.pop("host", None)
    if len(record.get("step_times", {}).get("step", ())) > _MOST_STEP_TIMES:
        del record["step_times"]
    if "command" in record:
        record["command"] = ""
    return json.dumps(record).encode()


def pack(source: Path, folder: Path) -> None:
    files = [path for path in source.rglob("*") if path.suffix in _KEPT and path.name not in _REPEATED]
    with whole_file(folder / ARCHIVE) as file, zipfile.ZipFile(file, "w") as archive:
        for path in sorted(files):
            # With no date of its own, the same data make the same file.
            entry = zipfile.ZipInfo(path.relative_to(source).as_posix())
            archive.writestr(entry, _publishable(path), zipfile.ZIP_BZIP2)


@contextmanager
def unpacked(folder: Path) -> Iterator[Path]:
    """A temporary folder with the contents of `folder`'s archive."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with zipfile.ZipFile(folder / ARCHIVE) as archive:
                archive.extractall(scratch)
        except (OSError, EOFError, zipfile.BadZipFile) as error:
            raise BadInput(f"{folder / ARCHIVE}: not a readable archive: {error}") from error
        yield Path(scratch)
