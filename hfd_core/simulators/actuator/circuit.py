"""The inverter's three legs and the star-connected motor. Positive current flows into the motor."""

from math import cos, sin, sqrt

import numpy as np

from hfd_core.simulators.compiled import law

Three = tuple[float, float, float]

HALF_ROOT_3 = sqrt(3) / 2
UNCONNECTED = 1e12  # V: the terminal of an open winding may take any voltage


@law
def to_phases(d: float, q: float, angle: float) -> Three:
    """The phase values of a vector (d, q) in a frame at an electrical angle."""
    c, s = cos(angle), sin(angle)
    alpha, beta = d * c - q * s, d * s + q * c
    return alpha, HALF_ROOT_3 * beta - alpha / 2, -HALF_ROOT_3 * beta - alpha / 2


@law
def to_rotor(a: float, b: float, c: float, angle: float) -> tuple[float, float]:
    """The Clarke and Park transforms, scaled to keep peak values."""
    alpha, beta = (2 * a - b - c) / 3, (b - c) / sqrt(3)
    return alpha * cos(angle) + beta * sin(angle), beta * cos(angle) - alpha * sin(angle)


@law
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@law
def terminal_range(upper_on: bool, lower_on: bool, bus: float) -> tuple[float, float]:
    """The voltages that a leg allows. With both switches off, its diodes only bound them."""
    return bus if upper_on else 0.0, 0.0 if lower_on else bus


@law
def _net_push(star: float, idle: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    total = 0.0
    for k in range(3):
        total += clip(star + idle[k], low[k], high[k]) - (star + idle[k])
    return total


@law
def star_voltage(idle: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The voltage of the star point at which the three currents sum to zero.

    ``idle`` is the voltage across each winding that would leave it without current after this
    step. A terminal floats there if its range allows. Otherwise a switch or a diode holds it at
    the nearest rail, and the shortfall drives a current. The sum of those currents falls with the
    star's voltage along straight lines, so its root lies between two of their corners.
    """
    if low[0] == high[0] and low[1] == high[1] and low[2] == high[2]:
        return (low[0] + low[1] + low[2] - idle[0] - idle[1] - idle[2]) / 3
    below, above, push_below, push_above = -np.inf, np.inf, 0.0, 0.0
    for k in range(3):
        if high[k] < UNCONNECTED:
            for corner in (low[k] - idle[k], high[k] - idle[k]):
                push = _net_push(corner, idle, low, high)
                if push > 0 and corner > below:
                    below, push_below = corner, push
                if push <= 0 and corner < above:
                    above, push_above = corner, push
    if np.isinf(below) or np.isinf(above):  # no current at all
        return above if np.isfinite(above) else below if np.isfinite(below) else 0.0
    return below + (above - below) * push_below / (push_below - push_above)
