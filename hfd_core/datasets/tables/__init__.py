"""A reader's own recordings: long tables, with a row for each sample."""

from hfd_core.datasets.tables.assembly import load_tables

__all__ = ["load_tables"]
