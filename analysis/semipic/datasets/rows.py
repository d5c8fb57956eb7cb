"""A diagnostic's CSV file, indexed by row, so that one sample of a large file can be read alone."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from semipic.errors import BadInput
from semipic.table import Array


class Rows:
    """As in `read_table`, a last line with no end is dropped, unless its writer has `finished`."""

    def __init__(self, path: Path, finished: bool) -> None:
        self.path = path
        self.offsets: list[int] = []
        self.steps: list[float] = []
        self.times: list[float] = []
        with self._opened() as file:
            header = file.readline()
            is_begun = header.endswith(b"\n") or (finished and header.strip())
            self.names = next(csv.reader([header.decode("utf-8-sig")])) if is_begun else ["step", "time"]
            if self.names[:2] != ["step", "time"]:
                raise ValueError("its first columns are not step and time")
            offset = len(header)
            for line in file:
                is_whole = line.count(b",") == len(self.names) - 1
                if line.strip() and (line.endswith(b"\n") or (finished and is_whole)):
                    if not is_whole:
                        raise ValueError(
                            f"row {len(self.offsets) + 1} does not have {len(self.names)} values"
                        )
                    step, time, *_ = line.split(b",", 2)
                    self.offsets.append(offset)
                    self.steps.append(float(step.strip(b'"')))
                    self.times.append(float(time.strip().strip(b'"')))
                offset += len(line)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except (OSError, ValueError, csv.Error) as error:
            raise BadInput(f"{self.path}: not a readable table: {error}") from error

    def read(self, rows: list[int], columns: NDArray[np.intp]) -> Array:
        """As [row, column]."""

        def lines(file: BinaryIO) -> Iterator[str]:
            for row in rows:
                file.seek(self.offsets[row])
                line = file.readline().decode()
                if line.partition(",")[0].strip('"') != f"{self.steps[row]:.0f}":
                    raise ValueError("it has changed since it was opened")
                yield line

        with self._opened() as file:
            return np.loadtxt(lines(file), delimiter=",", quotechar='"', usecols=columns.tolist(), ndmin=2)
