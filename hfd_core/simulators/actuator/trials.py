"""What happens to a drive in one run: its command, its load and its faults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf, pi, sqrt

import numpy as np

from hfd_core import checks
from hfd_core.simulators.actuator.parameters import Drive, checked_drive, growth, longest_step
from hfd_core.simulators.actuator.solver import Setup

FAULTS = (
    *(f"{phase}_{part}_open" for phase in "abc" for part in ("winding", "upper", "lower")),
    "position_sensor_open",
    "speed_sensor_open",
)
STATES = ("healthy", *FAULTS)
SWITCHES = tuple(name for name in FAULTS if "upper" in name or "lower" in name)
MAX_STEPS = 10**8  # in one run: some seconds of work


@dataclass(frozen=True)
class Sine:
    """A position command: ``frequency`` in Hz, ``amplitude`` in m."""

    frequency: float
    amplitude: float = 2e-3

    def __call__(self, t: np.ndarray) -> np.ndarray:
        amplitude = checks.number("amplitude", self.amplitude)
        return amplitude * np.sin(2 * pi * checks.number("frequency", self.frequency, 0) * t)


@dataclass(frozen=True)
class OpenLoop:
    """No control: a peak phase ``voltage`` whose vector turns at an electrical ``frequency``, Hz.

    The frequency rises evenly from zero during the first ``ramp`` seconds.
    """

    voltage: float
    frequency: float
    ramp: float = 0.0

    def __call__(self, t: np.ndarray) -> np.ndarray:
        ramp = checks.number("ramp", self.ramp, 0)
        rising = np.minimum(t, ramp)
        turns = t - rising + (rising**2 / (2 * ramp) if ramp else 0)
        return 2 * pi * checks.number("frequency", self.frequency) * turns


@dataclass(frozen=True)
class Trial:
    """One run, from rest.

    Args:
        command: A function from an array of times (s) to positions (m), or an :class:`OpenLoop`.
        state: ``"healthy"``, a fault, or several such as ``"a_upper_open+b_lower_open"``.
        onset: When the faults begin, in s: one time, or one for each fault.
        load: A constant force against extension, in N.
        spring: The stiffness of a spring that is slack at position zero, in N/m.
        angle: The rotor's electrical angle at the start, in radians.
        drive: The design.
    """

    command: Callable[[np.ndarray], np.ndarray]
    state: str = "healthy"
    onset: float | Mapping[str, float] = 0.0
    load: float = 0.0
    spring: float = 0.0
    angle: float = 0.0
    drive: Drive = Drive()

    def onsets(self) -> np.ndarray:
        """When each of ``FAULTS`` begins."""
        faults = checks.faults_in(self.state, FAULTS)
        given = self.onset if isinstance(self.onset, Mapping) else dict.fromkeys(faults, self.onset)
        if set(given) != set(faults):
            raise ValueError(f"onset must name the faults of {self.state!r}, got {list(given)}")
        return np.array(
            [checks.number("onset", given[f], 0) if f in given else inf for f in FAULTS]
        )


def _command(trial: Trial, drive: Drive, t: np.ndarray) -> tuple[np.ndarray, float]:
    """The command for each period, and the open-loop voltage, or -1 in closed loop."""
    checks.instance("command", trial.command, Callable, "a function of time, such as Sine(2)")
    voltage = -1.0
    if isinstance(trial.command, OpenLoop):
        what = "voltage (at most bus_voltage / √3)"
        voltage = checks.number(what, trial.command.voltage, 0, drive.bus_voltage / sqrt(3))
    elif (factor := growth(drive)) > 1 + 1e-9:
        raise ValueError(
            f"the control loops are unstable: an error grows by a factor of {factor:.6g} in each "
            "PWM period. Lower the gains, or use drive.tuned(bandwidth)"
        )
    command = np.broadcast_to(np.asarray(trial.command(t), float), t.shape).copy()
    if not np.isfinite(command).all():
        when = np.isfinite(command).argmin()
        raise ValueError(f"the command must be finite, got {command[when]} at t = {t[when]:g} s")
    return command, voltage


def prepare(
    trial: Trial, samples: int, rate: float, step: float | None, rng: np.random.Generator
) -> tuple[Drive, Setup]:
    """Check a trial, and turn it into the solver's numbers. ``rng`` draws the sensors' errors."""
    drive, spring = checked_drive(trial.drive), checks.number("spring", trial.spring, 0)
    per_sample = round(drive.pwm_frequency / rate)
    if abs(per_sample * rate - drive.pwm_frequency) > 1e-6:
        raise ValueError(f"rate must divide the PWM's {drive.pwm_frequency:g} Hz, got {rate:g}")
    longest = longest_step(drive, spring)
    step = longest if step is None else min(longest, checks.number("step", step, 0, above=True))
    if samples / rate / step > MAX_STEPS:
        raise ValueError(
            f"a run must take at most {MAX_STEPS:,} steps, got {samples / rate:g} s in steps of "
            f"{step:.2g} s; shorten it, or check the drive's units"
        )
    command, voltage = _command(trial, drive, np.arange(samples * per_sample) / drive.pwm_frequency)
    gains = 1 + drive.sensor_gain_error * rng.standard_normal(3)
    errors = drive.sensor_offset * rng.standard_normal((1, 3))
    if drive.sensor_noise:
        errors = errors + drive.sensor_noise * rng.standard_normal((len(command), 3))
    load, angle = checks.number("load", trial.load), checks.number("angle", trial.angle)
    return drive, Setup(
        command, voltage, trial.onsets(), load, spring, angle, gains, errors, per_sample, step
    )
