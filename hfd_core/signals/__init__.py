"""Runs in, runs or features out."""

from hfd_core.signals.decomposition import emd
from hfd_core.signals.features import block_means, low_pass, segment_means, with_differences
from hfd_core.signals.modes import ModePCA, summarise_modes
from hfd_core.signals.noise import add_noise, add_sensor_noise
from hfd_core.signals.windows import windows

__all__ = [
    "ModePCA",
    "add_noise",
    "add_sensor_noise",
    "block_means",
    "emd",
    "low_pass",
    "segment_means",
    "summarise_modes",
    "windows",
    "with_differences",
]
