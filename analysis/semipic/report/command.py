"""`semipic report DIR`."""

import argparse
import warnings
from pathlib import Path
from typing import Any

from semipic.errors import BadInput
from semipic.matrix import load_matrix
from semipic.report.matrix_page import matrix_page
from semipic.report.run_page import run_page
from semipic.run import load_run


def write_report(folder: Path | str) -> Path:
    """Writes report.html and figures/ into the folder of a run or a matrix, and returns the page's path."""
    folder = Path(folder)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the page's own text still has the letter
        if (folder / "run.json").exists():
            return run_page(load_run(folder)).write()
        if (folder / "results.json").exists():
            return matrix_page(load_matrix(folder)).write()
    raise BadInput(f"{folder} holds neither a run (run.json) nor a matrix (results.json)")


def register(commands: Any) -> None:
    parser = commands.add_parser("report", help="draw the report of a run or a matrix")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.set_defaults(handler=report)


def report(options: argparse.Namespace) -> int:
    print(f"The report is {write_report(options.folder)}")
    return 0
