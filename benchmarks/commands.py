"""Time and peak memory of the ``hfd`` command, from start to exit. It needs Linux or macOS."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

HFD = Path(sysconfig.get_path("scripts"), "hfd")
SIMULATE = "simulate noise-study --force --runs-per-state"
# In a process of its own: a child's peak memory starts at its parent's.
WRITE = """
import sys
from hfd_core.runs import save_runs
from hfd_core.signals import add_sensor_noise
from hfd_core.simulators import hydraulic
name, runs_per_state, samples = sys.argv[1], *map(int, sys.argv[2:])
runs = add_sensor_noise(hydraulic.simulate("landing-gear", runs_per_state, 2027))
runs = runs[:, :: 1800 // samples][:, :samples].round(2)
save_runs(runs.drop_vars(set(runs.coords) - {"label", "time", "channel", "unit"}), name)
"""


def measured(arguments, folder):
    start = perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(
        subprocess.Popen([HFD, *arguments.split()], cwd=folder, **quiet).pid, 0
    )
    if status:
        raise RuntimeError(f"hfd {arguments} failed")
    return perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def report(arguments, folder, repeats=3):
    seconds, gigabytes = zip(*(measured(arguments, folder) for _ in range(repeats)), strict=True)
    print(f"hfd {arguments}: {median(seconds):.2f} s, {max(gigabytes):.2f} GB", flush=True)


def main():
    with TemporaryDirectory() as folder:
        report("--help", folder)
        for size in ["1 --out runs.nc", "100 --out runs.nc", "100 --out runs.csv"]:
            report(f"{SIMULATE} {size}", folder)
        for name, size in {
            "600-runs": "100 324",
            "1M-rows": "93 1800",
            "10M-rows": "926 1800",
        }.items():
            write = [sys.executable, "-c", WRITE, f"{name}.csv", *size.split()]
            subprocess.run(write, cwd=folder, check=True, capture_output=True)
            report(f"train {name}.csv --out model.hfd --force", folder, 1)
            report(f"diagnose model.hfd {name}.csv", folder, 1)


if __name__ == "__main__":
    main()
