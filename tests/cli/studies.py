"""Small matrices for the tests of `semipic matrix`."""

import csv
import json
import time

PIPELINES = [
    {"strategy.sort": "none", "strategy.deposit": "atomic"},
    {"strategy.sort": "full", "strategy.deposit": "sorted"},
]


class Study:
    """Matrices over the small case that all write to one folder."""

    def __init__(self, semipic, write_case, case, out):
        self.semipic, self.write_case, self.case, self.out = semipic, write_case, case, out

    def arguments(self, matrix, *flags):
        file = self.write_case({"name": "study", "case": self.case, "reference": False, **matrix})
        return "matrix", file, "--out", self.out, *flags

    def __call__(self, matrix, *flags, **options):
        return self.semipic(*self.arguments(matrix, *flags), **options)

    @property
    def rows(self):
        return json.loads((self.out / "results.json").read_text())["rows"]

    @property
    def cells(self):
        with (self.out / "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return [row[name] for row in self.rows]

    def record(self, folder):
        return json.loads((self.out / folder / "run.json").read_text())

    def stamps(self):
        return {path: path.stat().st_mtime_ns for path in self.out.glob("runs/*/run.json")}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
