"""Running the actuator: in given trials, or over the paper's grid of conditions."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import pi

import numpy as np
import xarray as xr

from hfd_core import checks
from hfd_core.runs import check_size, generator, make_runs
from hfd_core.simulators.actuator.parameters import Drive
from hfd_core.simulators.actuator.solver import kernel
from hfd_core.simulators.actuator.trials import FAULTS, STATES, Sine, Trial, prepare
from hfd_core.threads import in_threads

CURRENTS = ("current_a", "current_b", "current_c")
CHANNELS = {
    **dict.fromkeys(CURRENTS, "A"),
    "position": "mm",
    "speed": "rad/s",
    "bus_power": "W",
    "fault_acting": "0 or 1",
}
FREQUENCIES = tuple(round(0.3 * k, 1) for k in range(1, 21))


def trace(
    trial: Trial, samples: int, rate: float, step: float | None = None, name: str = ""
) -> tuple[np.ndarray, bool]:
    """All channels (time, channel), and whether every fault acted. The name seeds the sensors."""
    drive, setup = prepare(trial, samples, rate, step, generator(f"sensors-{name}"))
    out, acted = np.empty((samples, len(CHANNELS))), np.zeros(samples, np.int64)
    kernel()(drive, setup, out, acted)
    out[:, 3] *= 1e3
    out[:, 6] = acted > 0
    limit = drive.pwm_frequency / drive.pole_pairs  # a radian in each period
    if not (np.abs(out[:, 4]) < limit).all():
        raise ValueError(
            f"the motor must stay below {limit:.3g} rad/s, or the PWM cannot follow it; "
            f"check the load, which is {trial.load:g} N, and the drive's units"
        )
    faults = sum(1 << int(k) for k in np.flatnonzero(np.isfinite(setup.onsets)))
    return out, bool(np.bitwise_or.reduce(acted) & faults == faults)


def run(
    trials: Mapping[str, Trial] | Sequence[Trial],
    duration: float = 3.0,
    seed: int = 0,
    *,
    rate: float = 1000.0,
    channels: Sequence[str] = CURRENTS,
    step: float | None = None,
    threads: int | None = None,
) -> xr.DataArray:
    """Simulate exactly the given trials. Each is its own group.

    Args:
        trials: A label and a :class:`Trial` for each run, or trials to label by their state.
        duration: In seconds.
        seed: Of the current sensors' errors, if the drive has any.
        rate: Samples per second. It must divide the PWM frequency, since the currents are read
            between two pulses, as a drive reads them.
        channels: From ``CHANNELS``. ``bus_power`` and ``fault_acting`` cover the time until the
            next sample.
        step: A shorter limit on the solver's step, in seconds. Steps also end at every switching.
        threads: By default, one for each core.
    """
    checks.instance("trials", trials, Mapping | Sequence, "a dict or a list of trials")
    listed = list(trials.values() if isinstance(trials, Mapping) else trials)
    checks.whole("the number of trials", len(listed))
    for trial in listed:
        checks.instance("each trial", trial, Trial, "a Trial, such as Trial(Sine(2))")
        trial.onsets()  # an unknown state fails before any work
    labels = list(trials) if isinstance(trials, Mapping) else [trial.state for trial in listed]
    groups = [f"trial-{checks.whole('seed', seed, 0)}-{k}" for k in range(len(listed))]
    return _record(listed, labels, groups, duration, rate, channels, step, threads)


def _record(
    trials: Sequence[Trial],
    labels: Sequence[str],
    names: Sequence[str],
    duration: float,
    rate: float,
    channels: Sequence[str],
    step: float | None = None,
    threads: int | None = None,
) -> xr.DataArray:
    channels = checks.some_of("channel", channels, CHANNELS)
    rate = checks.number("rate", rate, 0, above=True)
    samples = round(checks.number("duration", duration, 1 / rate) * rate)
    check_size(len(trials), samples, len(channels))
    values = np.empty((len(trials), samples, len(channels)), np.float32)
    columns = [list(CHANNELS).index(channel) for channel in channels]

    def fill(k: int) -> bool:
        out, observable = trace(trials[k], samples, rate, step, names[k])
        values[k] = out[:, columns]
        return observable

    kernel()  # before the threads, so that they share it
    observable = in_threads(fill, range(len(trials)), "simulating", threads)
    return make_runs(
        values,
        rate=rate,
        units={channel: CHANNELS[channel] for channel in channels},
        label=labels,
        group=names,
        observable=observable,
        load=[float(trial.load) for trial in trials],
    )


def _numbers(name: str, values: Iterable[float], low: float) -> list[float]:
    checks.instance(name, values, Iterable, "a sequence such as [1.5]")
    numbers = [checks.number(f"each of {name}", value, low) for value in values]
    checks.whole(f"the number of {name}", len(numbers))
    return numbers


def simulate(
    states: Sequence[str] = STATES,
    frequencies: Iterable[float] = FREQUENCIES,
    loads: Iterable[float] = (0.0, 500.0),
    runs_per_state: int | None = None,
    seed: int = 0,
    *,
    drive: Drive = Drive(),
    duration: float = 3.0,
    channels: Sequence[str] = CURRENTS,
    threads: int | None = None,
) -> xr.DataArray:
    """Simulate labelled runs at 1 kHz under a sine command of 2 mm. By default, the paper's 480.

    The states take turns along ``run``, and each run starts at its own random rotor angle. The
    group is the frequency, since the loads hardly differ.

    Args:
        states: ``"healthy"``, faults, or combinations such as ``"a_upper_open+a_lower_open"``.
        frequencies: Of the command, in Hz.
        loads: Constant forces against extension, in N.
        runs_per_state: By default, one for each pair of frequency and load. With a number, the
            pairs come in random order, and again once all are used.
        seed: Of all random draws.
        drive: The design.
        duration: In seconds.
        channels: From ``CHANNELS``.
        threads: By default, one for each core.
    """
    states, seed = checks.names("states", states), checks.whole("seed", seed, 0)
    for state in states:
        checks.faults_in(state, FAULTS)  # an unknown state fails before any work
    pairs = list(
        product(_numbers("frequencies", frequencies, 0), _numbers("loads", loads, -np.inf))
    )
    order = np.arange(len(pairs))
    if runs_per_state is not None:
        count = checks.whole("runs_per_state", runs_per_state)
        check_size(
            count * len(states), round(checks.number("duration", duration) * 1e3), len(channels)
        )
        order = np.resize(generator(f"conditions-{seed}").permutation(order), count)
    plan = [(s, *pairs[pair], k // len(pairs)) for k, pair in enumerate(order) for s in states]
    names = ["-".join(map(str, [seed, *entry])) for entry in plan]
    trials = [
        Trial(Sine(f), state, load=load, angle=generator(name).uniform(0, 2 * pi), drive=drive)
        for (state, f, load, _), name in zip(plan, names, strict=True)
    ]
    labels, frequency = [trial.state for trial in trials], [entry[1] for entry in plan]
    runs = _record(trials, labels, names, duration, 1000, channels, threads=threads)
    return runs.assign_coords(group=("run", frequency), frequency=("run", frequency))
