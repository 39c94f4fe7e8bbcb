"""The actuator's design, in SI units. Table 1 is that of doi:10.3390/act11030066."""

from math import pi
from typing import Annotated, NamedTuple, Self, get_type_hints

import numpy as np
import pandas as pd

from hfd_core import checks


class Note(NamedTuple):
    """A parameter's unit, its limits, and where its value comes from."""

    unit: str
    low: float
    high: float
    source: str = "Table 1"


class Drive(NamedTuple):
    """The motor, its screw, the inverter, the controller and the current sensors."""

    resistance: Annotated[float, Note("Ω", 1e-3, 1e3)] = 2.26
    inductance: Annotated[float, Note("H", 1e-6, 1, "ours: L/R of about 2 ms")] = 5e-3
    flux: Annotated[float, Note("Wb", 1e-4, 10)] = 0.2375
    pole_pairs: Annotated[float, Note("", 1, 50)] = 4
    inertia: Annotated[float, Note("kg·m²", 1e-8, 100)] = 0.0026
    friction: Annotated[float, Note("N·m·s/rad", 0, 100)] = 0.5
    lead: Annotated[float, Note("m", 1e-4, 0.1)] = 2.54e-3
    bus_voltage: Annotated[float, Note("V", 1, 1e4)] = 310
    pwm_frequency: Annotated[float, Note("Hz", 1e3, 2e5, "ours: usual for IGBTs")] = 10e3
    dead_time: Annotated[float, Note("s", 0, 2e-5, "ours: ideal switches")] = 0
    current_kp: Annotated[float, Note("V/A", 1e-6, 1e6, "ours: 3,000 rad/s × L")] = 15
    current_ki: Annotated[float, Note("V/(A·s)", 0, 1e9, "ours: 3,000 rad/s × R")] = 6780
    speed_kp: Annotated[float, Note("A·s/rad", 1e-9, 1e6, "ours: 300 rad/s × J / k")] = 0.547
    speed_ki: Annotated[float, Note("A/rad", 0, 1e9, "ours: 300 rad/s × B / k")] = 105
    position_kp: Annotated[float, Note("1/s", 1e-3, 1e4, "ours: a tenth of the speed loop")] = 30
    max_current: Annotated[float, Note("A", 1e-3, 1e5, "ours: above what top speed takes")] = 40
    max_speed: Annotated[float, Note("rad/s", 1e-2, 1e4, "ours: above the top speed")] = 120
    sensor_noise: Annotated[float, Note("A rms", 0, 1e3, "ours: ideal sensors")] = 0
    sensor_offset: Annotated[float, Note("A rms", 0, 1e3, "ours: ideal sensors")] = 0
    sensor_gain_error: Annotated[float, Note("rms", 0, 0.2, "ours: ideal sensors")] = 0

    @property
    def torque_constant(self) -> float:
        """k, in N·m for each ampere of peak phase current."""
        return 1.5 * self.pole_pairs * self.flux

    def tuned(self, bandwidth: float = 3000.0) -> Self:
        """With gains that suit this motor: each loop a tenth as fast as the one inside it."""
        speed_loop = checks.number("bandwidth", bandwidth, 0, above=True) / 10
        return self._replace(
            current_kp=bandwidth * self.inductance,
            current_ki=bandwidth * self.resistance,
            speed_kp=speed_loop * self.inertia / self.torque_constant,
            speed_ki=speed_loop * self.friction / self.torque_constant,
            position_kp=speed_loop / 10,
        )


NOTES: dict[str, Note] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Drive, include_extras=True).items()
}


def checked_drive(drive: Drive) -> Drive:
    """The drive with floats throughout, or an error that names what is unphysical."""
    checks.instance("drive", drive, Drive, "a Drive, such as Drive(inductance=8e-3)")
    drive = Drive(
        *(
            checks.number(f"{name} ({note.unit or 'a count'})", value, note.low, note.high)
            for (name, note), value in zip(NOTES.items(), drive, strict=True)
        )
    )
    if drive.pole_pairs % 1:
        raise ValueError(f"pole_pairs must be a whole number, got {drive.pole_pairs:g}")
    if drive.dead_time * drive.pwm_frequency > 0.1:
        raise ValueError(
            f"dead_time must be at most a tenth of a PWM period, got {drive.dead_time}"
        )
    return drive


def growth(d: Drive) -> float:
    """The largest factor by which the healthy loops, at rest, magnify an error in one period."""
    T = 1 / d.pwm_frequency
    current, speed, angle, speed_integral, current_integral = np.eye(5)
    speed_error = -d.position_kp * angle - speed
    current_error = d.speed_kp * speed_error + speed_integral - current
    voltage = d.current_kp * current_error + current_integral
    rates = np.array(
        [
            (-d.resistance * current - d.pole_pairs * d.flux * speed) / d.inductance,
            (d.torque_constant * current - d.friction * speed) / d.inertia,
            speed,
        ]
    )
    # The trapezoidal rule, with the voltage held.
    pushed = np.eye(3, 5) + T / 2 * rates + np.outer([T / d.inductance, 0, 0], voltage)
    following = [
        *np.linalg.solve(np.eye(3) - T / 2 * rates[:, :3], pushed),
        speed_integral + T * d.speed_ki * speed_error,
        current_integral + T * d.current_ki * current_error,
    ]
    return float(np.abs(np.linalg.eigvals(following)).max())


def longest_step(d: Drive, spring: float) -> float:
    """Half a PWM period, or less if the motor has a time constant under ten of those."""
    stiffness = d.torque_constant**2 / 1.5 / d.inductance + spring * (d.lead / (2 * pi)) ** 2
    rates = [d.resistance / d.inductance, d.friction / d.inertia, (stiffness / d.inertia) ** 0.5]
    return min(0.5 / d.pwm_frequency, 0.1 / max(rates))


def parameter_table(drive: Drive = Drive()) -> pd.DataFrame:
    """Every parameter, with its unit and its source."""
    rows = [(name, getattr(drive, name), note.unit, note.source) for name, note in NOTES.items()]
    return pd.DataFrame(rows, columns=["parameter", "value", "unit", "source"])
