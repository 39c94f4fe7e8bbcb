"""The channels that a run can record."""

from collections.abc import Sequence

import numpy as np

from hfd_core.simulators.hydraulic import equations as eq
from hfd_core.simulators.hydraulic.units import ATMOSPHERE, BY_NAME

# Each channel's unit and its column in the solver's output: the state, and then the flows.
_FLOW = {name: i - len(eq.Flows._fields) for i, name in enumerate(eq.Flows._fields)}
SENSORS = {
    "pump_pressure": ("bar", eq.GREEN + eq.OUTLET),
    "pump_flow": ("L/min", _FLOW["pump"]),
    "filter_pressure": ("bar", eq.GREEN + eq.MANIFOLD),
    "filter_flow": ("L/min", _FLOW["filter"]),
    "cylinder_pressure": ("bar", eq.PISTON_SIDE),
    "cylinder_flow": ("L/min", _FLOW["cylinder"]),
    "position": ("mm", eq.POSITION),
    "speed": ("mm/s", eq.SPEED),
    "rod_pressure": ("bar", eq.ROD_SIDE),
    "relief_flow": ("L/min", _FLOW["relief"]),
    "transfer_flow": ("L/min", _FLOW["transfer"]),
    "yellow_pressure": ("bar", eq.YELLOW + eq.MANIFOLD),
    "blue_pressure": ("bar", eq.BLUE + eq.MANIFOLD),
}


def read(trace: np.ndarray, channels: Sequence[str], out: np.ndarray) -> None:
    """Fill ``out`` (time, channel) from the solver's output, with pressures as gauge."""
    for i, name in enumerate(channels):
        unit, column = SENSORS[name]
        zero = ATMOSPHERE if unit == "bar" else 0.0
        out[:, i] = (trace[:, column] - zero) / BY_NAME[unit]
