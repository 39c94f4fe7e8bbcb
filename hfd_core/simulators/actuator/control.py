"""Position, speed and current loops, and space-vector PWM. All run once in a PWM period."""

from math import pi, sqrt

import numpy as np

from hfd_core.simulators.actuator.circuit import Three, clip
from hfd_core.simulators.actuator.parameters import Drive
from hfd_core.simulators.compiled import law


@law
def next_integral(
    integral: float, error: float, cut: float, kp: float, ki: float, period: float
) -> float:
    """A PI controller's integral. What a limit ``cut`` off is fed back, against windup."""
    return integral + period * ki * error - min(period * ki / kp, 1.0) * cut


@law
def cascade(
    d: Drive, position_error: float, speed: float, i_d: float, i_q: float, integrals: np.ndarray
) -> tuple[float, float]:
    """The voltage (d, q) to apply. The current along the magnet, i_d, is asked to be zero."""
    period, reach = 1 / d.pwm_frequency, d.bus_voltage / sqrt(3)
    wanted_speed = clip(d.position_kp * position_error * 2 * pi / d.lead, -d.max_speed, d.max_speed)

    error = wanted_speed - speed
    asked = d.speed_kp * error + integrals[0]
    wanted_current = clip(asked, -d.max_current, d.max_current)
    cut = asked - wanted_current
    integrals[0] = next_integral(integrals[0], error, cut, d.speed_kp, d.speed_ki, period)

    kp, ki, error_d, error_q = d.current_kp, d.current_ki, -i_d, wanted_current - i_q
    u_d, u_q = kp * error_d + integrals[1], kp * error_q + integrals[2]
    share = reach / max(sqrt(u_d**2 + u_q**2), reach)  # shorten the vector, keep its direction
    integrals[1] = next_integral(integrals[1], error_d, (1 - share) * u_d, kp, ki, period)
    integrals[2] = next_integral(integrals[2], error_q, (1 - share) * u_q, kp, ki, period)
    return share * u_d, share * u_q


@law
def duty_ratios(voltages: Three, bus: float) -> Three:
    """Space-vector PWM: centring the highest and lowest phase between the rails is equivalent."""
    a, b, c = voltages
    shift = (bus - max(a, b, c) - min(a, b, c)) / 2
    return (
        clip((a + shift) / bus, 0.0, 1.0),
        clip((b + shift) / bus, 0.0, 1.0),
        clip((c + shift) / bus, 0.0, 1.0),
    )
