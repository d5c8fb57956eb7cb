"""Loads semipic's runs and matrices, and draws them. See docs/analysis.md."""

from semipic.errors import BadInput, SemipicError, Unsupported
from semipic.matrix import Matrix, Row, load_matrix
from semipic.run import Run, load_run
from semipic.snapshot import Mesh, Particles, Snapshot
from semipic.table import Table, read_table

# A literal, since the package also runs from PYTHONPATH and from a CMake prefix, where it has no metadata.
__version__ = "0.1.0"

__all__ = [
    "BadInput",
    "Matrix",
    "Mesh",
    "Particles",
    "Row",
    "Run",
    "SemipicError",
    "Snapshot",
    "Table",
    "Unsupported",
    "load_matrix",
    "load_run",
    "read_table",
]
