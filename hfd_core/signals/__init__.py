"""Runs in, runs or features out."""

from hfd_core.signals.crops import Crop, window_index
from hfd_core.signals.currents import by_amplitude, by_modulus, current_means
from hfd_core.signals.decomposition import emd
from hfd_core.signals.descriptors import descriptors, repair_outliers
from hfd_core.signals.features import block_means, low_pass, segment_means, with_differences
from hfd_core.signals.modes import ModePCA, summarise_modes
from hfd_core.signals.noise import add_noise, add_sensor_noise
from hfd_core.signals.transfer import transfer_coefficients
from hfd_core.signals.views import Views
from hfd_core.signals.windows import windows

__all__ = [
    "Crop",
    "ModePCA",
    "Views",
    "add_noise",
    "add_sensor_noise",
    "block_means",
    "by_amplitude",
    "by_modulus",
    "current_means",
    "descriptors",
    "emd",
    "low_pass",
    "repair_outliers",
    "segment_means",
    "summarise_modes",
    "transfer_coefficients",
    "window_index",
    "windows",
    "with_differences",
]
