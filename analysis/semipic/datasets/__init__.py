"""Snapshots and diagnostics as xarray datasets. `Run.fields` and `Run.dataset` are the usual way in."""

from semipic.datasets.diagnostics import open_diagnostic, table_dataset
from semipic.datasets.fields import open_fields

__all__ = ["open_diagnostic", "open_fields", "table_dataset"]
