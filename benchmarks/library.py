"""Time and memory of each simulator, transformer and estimator, on a small and a large input.

Each is called twice on the small input, since the first call compiles, and then on the large one.
Memory is the most that the process grew by during that last call.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from time import perf_counter

import psutil

from hfd_core import signals
from hfd_core.immune import NegativeSelection
from hfd_core.methods import METHODS, make_method
from hfd_core.models import MeanCurrentRule
from hfd_core.models.backend import load_keras
from hfd_core.simulators import actuator, flight, hydraulic

SEED = 2027
SMALL, LARGE = 24, 20  # runs of each of six states, and the factor for the large input


def measured(call):
    """The result, the seconds, and the growth in MB."""

    def timed():
        start = perf_counter()
        return call(), perf_counter() - start

    memory = psutil.Process().memory_info
    before = peak = memory().rss
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(timed)
        while wait([running], 0.01).not_done:
            peak = max(peak, memory().rss)
    return *running.result(), (max(peak, memory().rss) - before) / 1e6


def report(name, function, small, large):
    _, first, _ = measured(partial(function, small))
    few, again, _ = measured(partial(function, small))
    many, seconds, megabytes = measured(partial(function, large))
    print(f"| {name} | {first:.2f} | {again:.3f} | {seconds:.2f} | {megabytes:.0f} |", flush=True)
    return few, many


def simulators():
    sizes = SMALL, SMALL * LARGE
    gear = report(
        "`hydraulic.simulate`", lambda n: hydraulic.simulate("landing-gear", n, SEED), *sizes
    )
    currents = report(
        "`actuator.simulate`",
        lambda n: actuator.simulate(actuator.STATES[:6], runs_per_state=n, seed=SEED, duration=0.2),
        *sizes,
    )
    sorties = report(
        "`flight.simulate`", lambda n: flight.simulate(flight.STATES[:6], n // 24, SEED), *sizes
    )
    return gear, currents, sorties


def transformers(gear, currents, sorties):
    noisy = report("`add_sensor_noise`", signals.add_sensor_noise, *gear)
    report("`add_noise`", lambda runs: signals.add_noise(runs, 40), *gear)
    report("`windows`", lambda runs: signals.windows(runs, 600, 200), *noisy)
    report("`window_index`", lambda runs: signals.window_index(runs, 600, 100), *noisy)
    for name in ["block_means", "segment_means", "with_differences", "low_pass", "repair_outliers"]:
        report(f"`{name}`", getattr(signals, name), *noisy)
    cut = [runs[:, 200:800].copy() for runs in noisy]
    report("`Views`", lambda runs: signals.Views().fit(runs).transform(runs), *cut)
    report("`descriptors`", signals.descriptors, *cut)
    report("`emd`", signals.emd, *cut)
    summaries = report("`summarise_modes`", signals.summarise_modes, *cut)
    report("`ModePCA`", signals.ModePCA().fit_transform, *summaries)
    for name in ["by_amplitude", "by_modulus", "current_means"]:
        report(f"`{name}`", getattr(signals, name), *currents)
    report("`transfer_coefficients`", signals.transfer_coefficients, *sorties)
    return cut


def fit_and_predict(model, runs):
    return model.fit(runs, runs.label).predict(runs)


def estimators(cut, currents):
    load_keras()
    for name in [name for name in METHODS if name != "kan-search"]:
        model = make_method(name)
        model = make_method(name, epochs=2) if hasattr(model[-1], "epochs") else model
        report(f"`{name}`", partial(fit_and_predict, model), *cut)
    report("`MeanCurrentRule`", partial(fit_and_predict, MeanCurrentRule()), *currents)
    monitor = NegativeSelection(false_alarm_rate=0.05, random_state=SEED)
    report("`NegativeSelection`", monitor.fit_predict, *(runs.mean("time").values for runs in cut))


def main():
    warnings.simplefilter("ignore")
    print("| | first call, s | again, s | large, s | large, MB |\n|---|---|---|---|---|")
    gear, currents, sorties = simulators()
    estimators(transformers(gear, currents, sorties), currents)


if __name__ == "__main__":
    main()
