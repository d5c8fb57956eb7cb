"""`semipic compare` of two matrices: the same rows on two machines, or from two commits."""

import json
import statistics

from semipic.differences import changed_values, differences, worst_of
from semipic.errors import BadInput
from semipic.matrix import Matrix, Row
from semipic.text import aligned, duration, printable, shown
from semipic.timing import Estimate

_SAME_WORK = ("particles", "measure", "quantities")
_STRATEGY = tuple(
    f"resolved.{axis}"
    for axis in ("backend", "sort", "deposit", "precision", "solver", "preconditioner", "inner_precision")
)
Pair = tuple[Row, Row]


def _by_values(matrix: Matrix, paths: list[str]) -> dict[str, Row]:
    """A path that one matrix varies may be a common setting of the other."""

    def value(row: Row, path: str) -> object:
        found = row[path] if path in matrix.paths else None
        found = matrix.settings.get(path) if found is None else found
        return float(found) if type(found) is int else found

    return {json.dumps([value(row, path) for path in paths], sort_keys=True): row for row in matrix.rows}


def _label(matrix: Matrix, row: Row) -> str:
    return printable(matrix.label(row) or matrix.name, 70)


def _is_finished(pair: Pair) -> bool:
    return all(row["status"] == "ok" for row in pair)


def _speedup(pair: Pair) -> Estimate:
    return Estimate.of(pair[0]) / Estimate.of(pair[1])


def _verdict(pair: Pair) -> str:
    a, b = pair
    speedup = _speedup(pair)
    if not speedup.has_interval:
        words = "no interval"
    elif speedup.differs_from_1:
        words = "B is faster" if speedup.value > 1 else "B is slower"
    else:
        words = "within the noise"
    changes = [
        f"{key} {shown(a.get(key))} and {shown(b.get(key))}"
        for key in _SAME_WORK + _STRATEGY
        if a.get(key) != b.get(key)
    ]
    return printable("; ".join([words, *changes]), 200)


def _timed_cells(matrix: Matrix, pairs: list[Pair]) -> list[list[str]]:
    def error(row: Row) -> str:
        return shown(row.get("energy_error" if row["measure"] == "run" else "stage_error"))

    def time(row: Row) -> str:
        return duration(row["seconds_per_step"])

    rows = [
        [_label(matrix, p[0]), *map(time, p), str(_speedup(p)), *map(error, p), _verdict(p)] for p in pairs
    ]
    return [["Row", "Time in A", "Time in B", "Speed-up of B (95%)", "Error in A", "Error in B", ""], *rows]


def _changed_cases(first: Matrix, second: Matrix, pairs: list[Pair]) -> list[str]:
    """A case file may have changed under the same settings. Pairs that differ alike share one table."""
    folders = [first.folder / a["folder"] for a, _ in pairs] + [second.folder / b["folder"] for _, b in pairs]
    if not all((folder / "run.json").exists() for folder in folders):
        return ["Cases: not compared, since that needs the run folders"]
    rows_by_table: dict[str, list[str]] = {}
    for a, b in pairs:
        table = changed_values("Cases", first.run(a).input, second.run(b).input)
        rows_by_table.setdefault(table, []).append(_label(first, a))
    if len(rows_by_table) == 1:
        return list(rows_by_table)
    return [f"For {'; '.join(rows)}:\n{table}" for table, rows in rows_by_table.items()]


def _largest_difference(first: Matrix, second: Matrix, pair: Pair) -> tuple[float, str] | None:
    """And what it is in. A stage that is timed alone records no plasma, but has an error of its own."""
    if pair[0]["measure"] == "run":
        worst = worst_of(differences(first.run(pair[0]), second.run(pair[1])))
        return (worst.relative, worst.name) if worst else None
    errors = [error for row in pair if (error := row.get("stage_error")) is not None]
    return (max(errors), "the larger stage_error") if len(errors) == len(pair) else None


def _results_agree(first: Matrix, second: Matrix, pairs: list[Pair], tolerance: float) -> bool:
    """Prints the largest difference of each pair of runs."""
    rows, largest = [], []
    for pair in pairs:
        if worst := _largest_difference(first, second, pair):
            rows.append([_label(first, pair[0]), f"{worst[0]:.2e}", printable(worst[1], 60)])
            largest.append(worst[0])
    print(
        "\n"
        + (
            aligned([["Row", "Largest relative difference", "in"], *rows])
            if rows
            else "No row has a recorded step in both."
        )
    )
    return bool(largest) and all(difference <= tolerance for difference in largest)


def compare_matrices(first: Matrix, second: Matrix, tolerance: float | None) -> int:
    """Prints the comparison, and returns the exit status."""
    paths = list(dict.fromkeys(first.paths + second.paths))
    a, b = _by_values(first, paths), _by_values(second, paths)
    common = [(a[key], b[key]) for key in a if key in b]
    if not common:
        raise BadInput(
            f"{first.folder} and {second.folder} have no row with the same values of {', '.join(paths)}"
        )
    finished = [pair for pair in common if _is_finished(pair)]
    timed = [pair for pair in finished if all(row["seconds_per_step"] for row in pair)]
    left_out = [
        [_label(first, p[0]), f"{p[0]['status']} in A, {p[1]['status']} in B"]
        for p in common
        if not _is_finished(p)
    ]
    left_out += [[_label(first, a[key]), "only in A"] for key in a if key not in b]
    left_out += [[_label(second, b[key]), "only in B"] for key in b if key not in a]
    paragraphs = [
        f"A: {first.folder}\nB: {second.folder}",
        changed_values("Settings", first.settings, second.settings),
        *_changed_cases(first, second, finished),
        changed_values("Machine", first.machine, second.machine),
        *([aligned([["Not compared", ""], *left_out])] if left_out else []),
    ]
    if timed:
        mean = statistics.geometric_mean(_speedup(pair).value for pair in timed)
        paragraphs += [
            aligned(_timed_cells(first, timed)),
            f"The geometric mean of {len(timed)} speed-ups is {mean:.3g}.",
        ]
    print("\n\n".join(paragraphs))
    if tolerance is None:
        return 0
    unfinished = any(row["status"] in ("failed", "pending") for pair in common for row in pair)
    return int(not _results_agree(first, second, finished, tolerance) or unfinished)
