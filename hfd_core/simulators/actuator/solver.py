"""Stepping the actuator from one switching instant to the next, by the trapezoidal rule."""

from collections.abc import Callable
from functools import cache
from math import pi
from typing import NamedTuple

import numpy as np
from numba import njit

from hfd_core.fingerprint import fingerprint
from hfd_core.simulators.actuator.circuit import (
    UNCONNECTED,
    clip,
    star_voltage,
    terminal_range,
    to_phases,
    to_rotor,
)
from hfd_core.simulators.actuator.control import cascade, duty_ratios
from hfd_core.simulators.actuator.parameters import Drive
from hfd_core.simulators.compiled import law

# Places in the list of faults: three for each phase, then the sensors.
WINDING, UPPER, LOWER, POSITION_SENSOR, SPEED_SENSOR = 0, 1, 2, 9, 10


class Setup(NamedTuple):
    """One run as numbers. ``command`` has a position, or a voltage's angle, for each period."""

    command: np.ndarray
    open_loop_voltage: float  # negative in closed loop
    onsets: np.ndarray  # of each fault
    load: float
    spring: float
    angle: float
    sensor_gains: np.ndarray
    sensor_errors: np.ndarray  # (period, phase), or one row for all periods
    periods_per_sample: int
    longest_step: float


@law
def integrate(d: Drive, setup: Setup, out: np.ndarray, acted: np.ndarray) -> None:
    """Fill a row of ``out`` for each sample, and ``acted`` with a bit for each fault that acted.

    A row has the three measured currents, the position, the speed, and the mean bus power until
    the next sample.
    """
    period, radius, onsets = 1 / d.pwm_frequency, d.lead / (2 * pi), setup.onsets
    current, measured, integrals, idle = np.zeros(3), np.zeros(3), np.zeros(3), np.zeros(3)
    low, high, asked, overhang = np.zeros(3), np.zeros(3), np.zeros(3), np.zeros(3)
    turned = speed = acceleration = 0.0
    for tick in range(len(setup.command)):
        sample, within = divmod(tick, setup.periods_per_sample)
        start, faults = tick * period, 0
        for k in range(3):
            error = setup.sensor_errors[tick % len(setup.sensor_errors), k]
            measured[k] = setup.sensor_gains[k] * current[k] + error
            if not within:
                out[sample, k] = measured[k]
        if not within:
            out[sample, 3], out[sample, 4], out[sample, 5] = radius * turned, speed, 0.0

        if setup.open_loop_voltage >= 0:
            voltages = to_phases(setup.open_loop_voltage, 0.0, setup.angle + setup.command[tick])
        else:
            no_position, no_speed = start >= onsets[POSITION_SENSOR], start >= onsets[SPEED_SENSOR]
            if turned != 0:
                faults = no_position << POSITION_SENSOR | no_speed << SPEED_SENSOR
            angle = setup.angle + d.pole_pairs * turned
            i_d, i_q = to_rotor(measured[0], measured[1], measured[2], angle)
            error = setup.command[tick] - (0.0 if no_position else radius * turned)
            u_d, u_q = cascade(d, error, 0.0 if no_speed else speed, i_d, i_q, integrals)
            voltages = to_phases(u_d, u_q, angle)
        duties = duty_ratios(voltages, d.bus_voltage)

        t = energy = 0.0
        while t < period:
            end = min(period, t + setup.longest_step)
            for k in range(3):
                # Each pulse is centred in the period, and each switch turns on a dead time late.
                rise, fall = (1 - duties[k]) * period / 2, (1 + duties[k]) * period / 2
                for edge in (overhang[k], rise, rise + d.dead_time, fall, fall + d.dead_time):
                    if t < edge < end:
                        end = edge
                upper = rise + d.dead_time <= t < fall
                lower = overhang[k] <= t < rise or t >= fall + d.dead_time
                asked[k] = upper - lower
                upper &= start + t < onsets[3 * k + UPPER]
                lower &= start + t < onsets[3 * k + LOWER]
                low[k], high[k] = terminal_range(upper, lower, d.bus_voltage)
                if start + t >= onsets[3 * k + WINDING]:
                    low[k], high[k] = -UNCONNECTED, UNCONNECTED
            h, t = end - t, end

            # L di/dt = v - v_star - R i - e, with the back EMF e taken in the middle of the step.
            middle = turned + h / 2 * speed
            linkage = to_phases(0.0, d.pole_pairs * d.flux, setup.angle + d.pole_pairs * middle)
            reactance = d.inductance / max(h, 1e-12)
            for k in range(3):
                emf = linkage[k] * (speed + h / 2 * acceleration)
                idle[k] = emf - (reactance - d.resistance / 2) * current[k]
            star, torque = star_voltage(idle, low, high), 0.0
            admittance = 1 / (reactance + d.resistance / 2)
            for k in range(3):
                terminal = clip(star + idle[k], low[k], high[k])
                after = (terminal - (star + idle[k])) * admittance
                mean, current[k] = (current[k] + after) / 2, after
                torque += linkage[k] * mean
                energy += h * terminal * mean
                if high[k] == UNCONNECTED:
                    faults |= 1 << 3 * k + WINDING
                elif asked[k] > 0 and terminal < d.bus_voltage:
                    faults |= 1 << 3 * k + UPPER
                elif asked[k] < 0 and terminal > 0:
                    faults |= 1 << 3 * k + LOWER

            # J dω/dt = torque - B ω - radius × force
            force = setup.load + setup.spring * radius * middle
            net = torque - d.friction * speed - radius * force
            acceleration = net / (d.inertia + h / 2 * d.friction)
            turned += h * (speed + h / 2 * acceleration)
            speed += h * acceleration
        for k in range(3):  # the dead time that reaches into the next period
            overhang[k] = d.dead_time - (1 - duties[k]) * period / 2
        out[sample, 5] += energy / (period * setup.periods_per_sample)
        acted[sample] |= faults


@cache
def kernel() -> Callable[..., None]:
    """:func:`integrate`, compiled once, kept on disk, and free to run on many threads."""
    key = fingerprint(integrate, law, Drive, Setup)  # numba's cache watches the closure

    @njit(cache=True, nogil=True, error_model="numpy")
    def run(*arguments):  # type: ignore[no-untyped-def]
        if key:
            integrate(*arguments)

    return run
