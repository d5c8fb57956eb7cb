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


def write_report(folder: Path | str, movie: bool = False) -> Path:
    """Writes report.html and figures/ into the folder of a run or a matrix, and returns the page's path."""
    folder = Path(folder)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the page's own text still has the letter
        if (folder / "run.json").exists():
            return run_page(load_run(folder), movie).write()
        if (folder / "results.json").exists():
            return matrix_page(load_matrix(folder), movie).write()
    raise BadInput(f"{folder} holds neither a run (run.json) nor a matrix (results.json)")


def register(commands: Any) -> None:
    parser = commands.add_parser("report", help="draw the report of a run or a matrix")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--movie", action="store_true", help="also draw movies, as GIF files")
    parser.set_defaults(handler=report)


def report(options: argparse.Namespace) -> int:
    print(f"The report is {write_report(options.folder, getattr(options, 'movie', False))}")
    return 0
