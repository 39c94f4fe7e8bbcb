"""Running the circuit: once in a given condition, or many times in drawn ones."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from hfd_core import checks
from hfd_core.runs import check_size, generator, make_runs
from hfd_core.simulators.hydraulic import equations as eq
from hfd_core.simulators.hydraulic import faults, sensors
from hfd_core.simulators.hydraulic.faults import FAULTS, Condition
from hfd_core.simulators.hydraulic.parameters import Circuit, checked_circuit
from hfd_core.simulators.hydraulic.scenarios import Scenario, find_scenario
from hfd_core.simulators.hydraulic.solver import kernel
from hfd_core.threads import in_threads

TOLERANCE = 1e-5
TOLERANCE_IF_A_PUMP_STOPS = 1e-6  # the instant at which an accumulator empties sums all errors

Severity = float | tuple[float, float]


def trace(scenario: Scenario, condition: Condition, circuit: Circuit) -> np.ndarray:
    """One run's whole state and flows at each sample, in SI units. Input is not checked."""
    plant = eq.make_plant(circuit, condition)
    y, times = eq.state_at_rest(plant, scenario.state_size), scenario.times
    knots, inputs = scenario.inputs(condition, circuit.valve.travel_time)
    out = np.empty((len(times), len(y) + len(eq.Flows._fields)))
    stops = (np.diff(inputs[:, eq.GREEN_ENGINE :], axis=0) < 0).any()
    tolerance = TOLERANCE_IF_A_PUMP_STOPS if stops else TOLERANCE
    reached = kernel()(y, plant, knots, inputs, times, tolerance, out)
    if reached < knots[-1] or not np.isfinite(out).all():
        raise ValueError(
            f"the circuit cannot be integrated past t = {reached:.3g} s; "
            f"check that its parameters are in SI units, got {circuit} in {condition}"
        )
    return out


def _observable(state: str, valve_opened: bool, relief_opened: bool) -> bool:
    """Whether every fault of a state has acted on the circuit."""
    needs = {"weak_relief": relief_opened, "pump_leak": True}
    return all(needs.get(fault, valve_opened) for fault in faults.faults_in(state))


def _record(
    scenario: Scenario, conditions: Sequence[Condition], circuit: Circuit, threads: int | None
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Signals (run, time, channel), and for each run its condition and what happened in it."""
    values = np.empty((len(conditions), len(scenario.times), len(scenario.channels)), np.float32)

    def fill(run: int) -> tuple[bool, bool]:
        out = trace(scenario, conditions[run], circuit)
        sensors.read(out, scenario.channels, values[run])
        cylinder, relief = (sensors.SENSORS[name][1] for name in ("cylinder_flow", "relief_flow"))
        return bool(out[:, cylinder].any()), bool(out[:, relief].any())

    kernel()  # before the threads, so that they share it
    events = in_threads(fill, range(len(values)), "simulating", threads)
    about = dict(zip(("valve_opened", "relief_opened"), np.transpose(events), strict=True))
    return values, about | dict(zip(Condition._fields, np.transpose(conditions), strict=True))


def _units(scenario: Scenario) -> dict[str, str]:
    return {name: sensors.SENSORS[name][0] for name in scenario.channels}


def run(
    scenario: str | Scenario,
    conditions: Mapping[str, Condition] | None = None,
    *,
    channels: Sequence[str] | None = None,
    circuit: Circuit = Circuit(),
) -> xr.DataArray:
    """Simulate exactly the given conditions, with nothing drawn at random.

    Args:
        scenario: A name from ``SCENARIOS``, or your own :class:`Scenario`.
        conditions: A label and a :class:`Condition` for each run. By default, one healthy run.
        channels: Sensors to record in place of the scenario's.
        circuit: The design.
    """
    scenario = find_scenario(scenario, channels)
    conditions = {"healthy": Condition()} if conditions is None else conditions
    checks.instance("conditions", conditions, Mapping, 'a dict such as {"healthy": Condition()}')
    labels = checks.names("conditions", conditions)
    check_size(len(labels), len(scenario.times), len(scenario.channels))
    checked = [faults.checked_condition(condition) for condition in conditions.values()]
    values, about = _record(scenario, checked, checked_circuit(circuit), None)
    return make_runs(
        values, rate=scenario.rate, units=_units(scenario), label=labels, group=labels, **about
    )


def _severity_ranges(
    severity: Severity | Mapping[str, Severity] | None,
) -> dict[str, tuple[float, float]]:
    ranges = {name: fault.published_severities for name, fault in FAULTS.items()}
    if severity is None:
        return ranges
    asked = severity if isinstance(severity, Mapping) else dict.fromkeys(FAULTS, severity)
    for name, value in asked.items():
        checks.one_of("fault", name, FAULTS)
        ranges[name] = checks.span("severity", value, 0, 1)
    return ranges


def simulate(
    scenario: str | Scenario,
    runs_per_state: int | Mapping[str, int] = 10,
    seed: int = 0,
    *,
    states: Sequence[str] | None = None,
    severity: Severity | Mapping[str, Severity] | None = None,
    spread: float = 1.0,
    channels: Sequence[str] | None = None,
    circuit: Circuit = Circuit(),
    threads: int | None = None,
) -> xr.DataArray:
    """Simulate labelled runs, without sensor noise, each in its own drawn condition.

    The states take turns along ``run``. A run depends on the seed, its state and its number within
    that state, and never on what else is simulated or on the threads.

    Args:
        scenario: A name from ``SCENARIOS``, or your own :class:`Scenario`.
        runs_per_state: One count, or a count for each state to simulate.
        seed: Of all random draws.
        states: ``"healthy"``, faults, or combinations such as ``"pump_leak+air"``, in place of the
            scenario's.
        severity: From 0 to 1: a value, a range to draw from, or either of them for each fault.
            By default, each fault's published range.
        spread: Scales the scatter of load, temperature, pump setting, command and timing; 0 to 3.
        channels: Sensors to record in place of the scenario's.
        circuit: The design.
        threads: By default, one for each core.
    """
    scenario = find_scenario(scenario, channels)
    if not isinstance(runs_per_state, Mapping):
        chosen = scenario.states if states is None else checks.names("states", states)
        runs_per_state = dict.fromkeys(chosen, runs_per_state)
    elif states is not None:
        raise ValueError("give the states once: in states, or as the keys of runs_per_state")
    counts = {state: checks.whole("runs_per_state", n) for state, n in runs_per_state.items()}
    ranges = _severity_ranges(severity)
    draws = {
        state: {fault: ranges[fault] for fault in faults.faults_in(state)}
        for state in checks.names("runs_per_state", counts)
    }
    seed = checks.whole("seed", seed, 0)
    spread = checks.number("spread", spread, 0, faults.MAX_SPREAD)
    circuit = checked_circuit(circuit)
    check_size(sum(counts.values()), len(scenario.times), len(scenario.channels))

    plan = [
        (state, k) for k in range(max(counts.values())) for state in counts if k < counts[state]
    ]
    groups = [f"{state}-{seed}-{k}" for state, k in plan]
    drawn = [
        faults.draw_condition(generator(group), draws[state], spread)
        for (state, _), group in zip(plan, groups, strict=True)
    ]
    values, about = _record(scenario, [condition for condition, _ in drawn], circuit, threads)
    labels = [state for state, _ in plan]
    return make_runs(
        values,
        rate=scenario.rate,
        units=_units(scenario),
        label=labels,
        group=groups,
        severity=[worst for _, worst in drawn],
        observable=list(map(_observable, labels, about["valve_opened"], about["relief_opened"])),
        **about,
    )
