"""Measured data in, runs out."""

from hfd_core.datasets.cranfield import fetch_cranfield
from hfd_core.datasets.dashlink import load_dashlink
from hfd_core.datasets.inverter import load_inverter
from hfd_core.datasets.sources import DataUnavailableError
from hfd_core.datasets.tables import load_tables
from hfd_core.datasets.zema import load_zema

__all__ = [
    "DataUnavailableError",
    "fetch_cranfield",
    "load_dashlink",
    "load_inverter",
    "load_tables",
    "load_zema",
]
