"""Runs in, runs or features out."""

from hfd_core.signals.features import segment_means, with_differences
from hfd_core.signals.noise import add_noise, add_sensor_noise
from hfd_core.signals.windows import windows

__all__ = ["add_noise", "add_sensor_noise", "segment_means", "windows", "with_differences"]
