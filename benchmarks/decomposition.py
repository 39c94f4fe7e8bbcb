"""EMD against PyEMD and the emd package, and its time against the length of a signal."""

import warnings
from time import perf_counter

import numpy as np
from emd import sift
from PyEMD import EMD

from hfd_core.signals import add_noise, emd, summarise_modes
from hfd_core.simulators import hydraulic


def timed(call, *arguments, **options):
    """Seconds, the best of three, and the result."""
    seconds = []
    for _ in range(3):
        start = perf_counter()
        result = call(*arguments, **options)
        seconds.append(perf_counter() - start)
    return min(seconds), result


def pyemd(x):
    peer = EMD(FIXE=10, range_thr=0, total_power_thr=0)
    peer.emd(x, max_imf=10)
    modes, residue = peer.get_imfs_and_residue()
    return np.vstack([modes, np.zeros((10 - len(modes), len(x))), residue])


def main():
    warnings.filterwarnings("ignore", module="emd")
    clean = hydraulic.simulate("noise-study", 1, 2027).astype(float)
    runs = np.concatenate([add_noise(clean, snr, snr) for snr in range(20, 100, 10)])
    signals = runs.swapaxes(1, 2).reshape(-1, 5000)
    count = len(signals)

    ours, rows = timed(emd, signals)
    alone, _ = timed(emd, signals, threads=1)
    summary, _ = timed(summarise_modes, runs)
    first, theirs = timed(lambda: np.array([pyemd(x) for x in signals]))
    second, _ = timed(lambda: [sift.sift(x) for x in signals])
    agree = np.abs(rows - theirs).max(axis=(1, 2)) < 1e-6 * np.ptp(signals, axis=1)
    print(f"{count} signals of 5,000 samples, 20 to 90 dB; {agree.sum()} agree with PyEMD")
    print(f"  ours: {1e3 * ours / count:.2f} ms each; on one thread {1e3 * alone / count:.2f} ms")
    print(f"  summarise_modes: {1e3 * summary / count:.2f} ms")
    for name, seconds in {"PyEMD": first, "emd.sift.sift": second}.items():
        print(
            f"  {name}: {1e3 * seconds / count:.1f} ms; ours is {seconds / ours:.0f}× faster, "
            f"{seconds / alone:.0f}× on one thread"
        )

    print("One signal of white noise at a time")
    rng = np.random.default_rng(2027)
    for length in (500, 5_000, 50_000, 500_000):
        batch = rng.standard_normal((500_000 // length, length))
        seconds, _ = timed(lambda batch=batch: [emd(x) for x in batch])
        print(f"  {length:>7,} samples: {1e9 * seconds / batch.size:.0f} ns a sample")


if __name__ == "__main__":
    main()
