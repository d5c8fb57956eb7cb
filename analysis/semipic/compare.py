"""`semipic compare A B`, of two runs or two matrices."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semipic.compare_matrices import compare_matrices
from semipic.differences import (
    UNJUDGED_COLUMNS,
    Difference,
    changed_values,
    common_steps,
    differences,
    history_differences,
    worst_of,
)
from semipic.errors import BadInput
from semipic.matrix import is_matrix, load_matrix
from semipic.run import Run, load_run
from semipic.text import Cells, aligned, flattened, is_number, printable, shown

__all__ = ["UNJUDGED_COLUMNS", "Difference", "compare", "differences", "history_differences", "register"]


def _summary_cells(first: Run, second: Run) -> Cells:
    a, b = flattened(first.summary), flattened(second.summary)
    rows = [["Summary", "A", "B", "B / A"]]
    for name in a | b:
        ratio = (
            f"{b[name] / a[name]:.3g}"
            if is_number(a.get(name)) and is_number(b.get(name)) and a[name]
            else ""
        )
        rows.append(
            [printable(name, 60), *(printable(shown(side.get(name), name), 50) for side in (a, b)), ratio]
        )
    return rows


def _difference_cells(title: str, found: list[Difference]) -> Cells:
    rows = [[printable(d.name, 60), f"{d.largest:.2e}", f"{d.relative:.2e}", d.note] for d in found]
    return [[title, "largest difference", "relative", ""], *rows]


def _coverage(first: Run, second: Run, sections: Mapping[str, object]) -> str:
    steps = common_steps(first, second)
    parts = (
        [f"{steps.size} row(s) of the history, steps {steps[0]:.0f} to {steps[-1]:.0f}"] if steps.size else []
    )
    parts += [title.lower() for title in sections if title != "History"]
    ends = [run.summary.get("steps", "?") for run in (first, second)]
    return f"Compared: {'; '.join(parts)}. A reached step {ends[0]}, and B step {ends[1]}."


def register(commands: Any) -> None:
    parser = commands.add_parser("compare", help="show the differences between two runs or two matrices")
    parser.add_argument("first", type=Path, metavar="A")
    parser.add_argument("second", type=Path, metavar="B")
    parser.add_argument("--tolerance", type=float, help="fail if a relative difference is larger")
    parser.set_defaults(handler=compare)


def compare(options: argparse.Namespace) -> int:
    if options.tolerance is not None and not options.tolerance >= 0:
        raise BadInput("--tolerance: expected a number that is not negative")
    kinds = [is_matrix(path) for path in (options.first, options.second)]
    if all(kinds):
        return compare_matrices(load_matrix(options.first), load_matrix(options.second), options.tolerance)
    if any(kinds):
        matrix, other = (options.first, options.second) if kinds[0] else (options.second, options.first)
        raise BadInput(
            f"{matrix} holds a matrix, but {other} has no results.json; give two runs or two matrices"
        )
    first, second = load_run(options.first), load_run(options.second)
    sections = differences(first, second)
    paragraphs = [
        f"A: {first.folder}\nB: {second.folder}",
        changed_values("Input", first.input, second.input),
        changed_values("Machine", first.machine, second.machine),
        aligned(_summary_cells(first, second)),
        *(aligned(_difference_cells(title, found)) for title, found in sections.items()),
    ]
    print("\n\n".join(paragraphs), end="\n\n")
    if not (worst := worst_of(sections)):
        print("The runs have no recorded step in common.")
        return int(options.tolerance is not None)
    print(_coverage(first, second, sections))
    unfinished = {side: run for side, run in (("A", first), ("B", second)) if not run.has_ended}
    for side, run in unfinished.items():
        reason = run.summary.get("reason") or "it is running, or was killed"
        print(f"{side} did not finish: {printable(reason, 200)}")
    if worst.relative == 0:
        print("What both runs recorded is identical.")
    else:
        print(f"The largest relative difference is {worst.relative:.2e}, in {printable(worst.name, 60)}.")
    return int(
        options.tolerance is not None and (bool(unfinished) or not worst.relative <= options.tolerance)
    )
