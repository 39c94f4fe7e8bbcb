"""How long the ``hfd`` command takes, from start to exit."""

import subprocess
import sysconfig
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

HFD = Path(sysconfig.get_path("scripts"), "hfd")


def seconds(arguments, folder):
    start = perf_counter()
    subprocess.run([HFD, *arguments.split()], cwd=folder, check=True, capture_output=True)
    return perf_counter() - start


def main():
    simulate = "simulate noise-study --force --runs-per-state"
    for arguments in [
        "--help",
        f"{simulate} 1 --out runs.nc",
        f"{simulate} 100 --out runs.nc",
        f"{simulate} 100 --out runs.csv",
    ]:
        with TemporaryDirectory() as folder:
            print(f"hfd {arguments}: {median(seconds(arguments, folder) for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
