"""The numeric CSV tables and the JSON records in a folder of results."""

import csv
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from semipic.errors import BadInput

Array = NDArray[np.float64]
Table = dict[str, Array]
"""Columns by name, in the file's order."""


def read_table(path: Path | str, finished: bool = False) -> Table:
    """Reads a CSV of numbers. A last line with no end is dropped, unless its writer has `finished`."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").split("\n")
        is_whole = finished and lines[-1].count(",") == lines[max(len(lines) - 2, 0)].count(",")
        lines = [line for line in lines[: None if is_whole else -1] if line.strip()]
        if not lines:
            return {}
        names = next(csv.reader(lines))
        values = (
            np.loadtxt(lines[1:], delimiter=",", quotechar='"', ndmin=2)
            if lines[1:]
            else np.empty((0, len(names)))
        )
        return dict(zip(names, values.T, strict=True))
    except (OSError, ValueError, csv.Error) as error:
        raise BadInput(f"{path}: not a readable table: {error}") from error


def read_record(path: Path, *keys: str) -> dict[str, Any]:
    """Reads a JSON object that must have `keys`."""
    try:
        record = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: not a readable record: {error}") from error
    if not isinstance(record, dict) or any(key not in record for key in keys):
        raise BadInput(f"{path}: expected an object with {', '.join(keys)}")
    return record


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Opens a file for writing. It is whole or absent, whenever the program stops."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    with part.open("wb") as file:
        yield file
    part.replace(path)


def write_record(path: Path, record: dict[str, Any]) -> None:
    with whole_file(path) as file:
        file.write(f"{json.dumps(record, indent=2)}\n".encode())
