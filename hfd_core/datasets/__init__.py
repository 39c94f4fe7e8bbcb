"""Measured data in, runs out."""

from hfd_core.datasets.dashlink import load_dashlink
from hfd_core.datasets.inverter import load_inverter
from hfd_core.datasets.sources import DataUnavailableError
from hfd_core.datasets.zema import load_zema

__all__ = ["DataUnavailableError", "load_dashlink", "load_inverter", "load_zema"]
