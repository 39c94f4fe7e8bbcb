"""Negative selection: detectors that cover everything but the healthy data."""

from hfd_core.immune.selection import NegativeSelection

__all__ = ["NegativeSelection"]
