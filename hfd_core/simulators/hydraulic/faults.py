"""What differs from run to run: the six faults, and what no mechanic controls."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hfd_core import checks


class Condition(NamedTuple):
    """The green system on one run, in the papers' units. The defaults are a healthy one."""

    pump_leak_mm: float = 0.2
    filter_mm: float = 6.0
    cylinder_leak_lpm_per_bar: float = 0.005
    valve_port_mm: float = 6.0
    air_percent: float = 0.2
    relief_psi: float = 3400.0
    load_factor: float = 1.0
    temperature_c: float = 50.0
    setting_factor: float = 1.0
    command_factor: float = 1.0
    delay_s: float = 0.0


LIMITS = {
    "pump_leak_mm": (0, 10),
    "filter_mm": (0, 20),
    "cylinder_leak_lpm_per_bar": (0, 1),
    "valve_port_mm": (0, 20),
    "air_percent": (0.001, 30),
    "relief_psi": (100, 10_000),
    "load_factor": (0, 5),
    "temperature_c": (-55, 150),
    "setting_factor": (0.1, 2),
    "command_factor": (0, 2),
    "delay_s": (-1, 1),
}


class Fault(NamedTuple):
    """A field of :class:`Condition` with its published ranges, each from better to worse."""

    parameter: str
    healthy: tuple[float, float]
    faulty: tuple[float, float]

    def value(self, severity: float) -> float:
        """Severity 0 is the worst that passes as healthy, and 1 the worst published fault."""
        return self.healthy[1] + severity * (self.faulty[1] - self.healthy[1])

    @property
    def published_severities(self) -> tuple[float, float]:
        """The published faulty range on that scale."""
        return (self.faulty[0] - self.healthy[1]) / (self.faulty[1] - self.healthy[1]), 1.0


FAULTS = {
    "pump_leak": Fault("pump_leak_mm", (0.1, 0.3), (1.0, 2.0)),
    "filter_blockage": Fault("filter_mm", (7.0, 5.0), (4.0, 3.0)),
    "cylinder_leak": Fault("cylinder_leak_lpm_per_bar", (0.0, 0.01), (0.03, 0.05)),
    "valve_blockage": Fault("valve_port_mm", (7.0, 5.0), (4.0, 3.0)),
    "air": Fault("air_percent", (0.1, 0.3), (5.0, 15.0)),
    "weak_relief": Fault("relief_psi", (3400.0, 3400.0), (3300.0, 2600.0)),
}

# How far each field strays from its default at a spread of 1.
NUISANCE = {
    "load_factor": 0.3,
    "temperature_c": 30.0,
    "setting_factor": 0.01,
    "command_factor": 0.1,
    "delay_s": 0.1,
}
MAX_SPREAD = 3


def checked_condition(condition: Condition) -> Condition:
    """The condition with floats throughout, or an error that names what is out of range."""
    checks.instance("each condition", condition, Condition)
    fields = condition._asdict().items()
    return Condition(*(checks.number(name, value, *LIMITS[name]) for name, value in fields))


def faults_in(state: str) -> list[str]:
    """The faults that a state such as ``"healthy"`` or ``"pump_leak+air"`` names."""
    return checks.faults_in(state, FAULTS)


def with_faults(condition: Condition = Condition(), **severities: float) -> Condition:
    """Set faults by severity, from 0 to 1: ``with_faults(pump_leak=0.7, air=1)``."""
    changes = {}
    for name, severity in severities.items():
        checks.one_of("fault", name, FAULTS)
        fault = FAULTS[name]
        changes[fault.parameter] = fault.value(checks.number(f"severity of {name}", severity, 0, 1))
    return condition._replace(**changes)


def draw_condition(
    rng: np.random.Generator, severities: Mapping[str, tuple[float, float]], spread: float
) -> tuple[Condition, float]:
    """Draw a healthy system, its nuisance, then each fault. Returns the worst severity too."""

    def between(first: float, last: float) -> float:
        return first + (last - first) * rng.random()

    values = {fault.parameter: between(*fault.healthy) for fault in FAULTS.values()}
    for name, reach in NUISANCE.items():
        values[name] = Condition._field_defaults[name] + spread * between(-reach, reach)
    drawn = {name: between(*limits) for name, limits in severities.items()}
    return with_faults(Condition(**values), **drawn), max(drawn.values(), default=0.0)
