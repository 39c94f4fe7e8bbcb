"""Measured data in, runs out."""

from hfd_core.datasets.sources import DataUnavailableError
from hfd_core.datasets.zema import load_zema

__all__ = ["DataUnavailableError", "load_zema"]
