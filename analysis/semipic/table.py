"""The numeric CSV tables and the JSON records in a folder of results."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semipic.errors import BadInput

Array = NDArray[np.float64]
Table = dict[str, Array]
"""Columns by name, in the file's order."""


def read_table(path: Path | str) -> Table:
    """Reads a CSV of numbers. A last line that a running or killed program left unfinished is dropped."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").split("\n")[:-1]
        if not lines:
            return {}
        names = lines[0].split(",")
        values = np.loadtxt(lines[1:], delimiter=",", ndmin=2) if lines[1:] else np.empty((0, len(names)))
        return dict(zip(names, values.T, strict=True))
    except (OSError, ValueError) as error:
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


def write_record(path: Path, record: dict[str, Any]) -> None:
    """The file is whole or absent, whenever the program stops."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f"{path.name}.part")
    part.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    part.replace(path)
