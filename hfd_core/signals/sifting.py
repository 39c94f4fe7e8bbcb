"""Sifting one signal, compiled. Time is counted in samples, and nothing here has a unit."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit

from hfd_core.fingerprint import fingerprint
from hfd_core.signals.splines import BURST, compiled, draw_spline, solve_spline, uint64

MIRRORED = 2  # maxima beyond each end, and as many minima


@compiled
def find_extrema(x: np.ndarray, marks: np.ndarray, at: np.ndarray) -> int:
    """Write the places of the extrema into ``at`` and count them. Maxima and minima alternate.

    ``marks`` lends a byte for each sample, padded with zeros to a multiple of eight.
    """
    for i in range(len(x) - 2):
        before, here, after = x[i], x[i + 1], x[i + 2]
        marks[i + 1] = ((here > before) & (here >= after)) | ((here < before) & (here <= after))
    marked, eights = uint64(0), marks.view(np.uint64)
    for eight in range(len(eights)):
        if eights[eight]:  # slow modes have few marks, and fast ones too many for a branch each
            for i in range(8):
                at[marked] = 8 * eight + i
                marked += uint64(marks[8 * eight + i])
    count = 0
    for first in at[:marked]:
        last = first
        if x[uint64(first + 1)] == x[uint64(first)]:  # a flat top counts once, at its middle
            while last < len(x) - 1 and x[last + 1] == x[first]:
                last += 1
            if last == len(x) - 1 or (x[first - 1] < x[first]) == (x[first] < x[last + 1]):
                continue  # only a step on a slope
        at[uint64(count)] = (first + last) >> 1
        count += 1
    return count


@compiled
def mirror(x: np.ndarray, inward: np.ndarray, end: int, kind: int, knots: np.ndarray) -> int:
    """Write knots (time, value) beyond one ``end``, nearest first, and count them.

    ``inward`` lists the extrema from that end. ``kind`` is 0 for those like its first, else 1.
    The rule is that of Rilling, Flandrin and Gonçalvès (2003).
    """
    first, second = inward[0], inward[1]
    overshoots = x[end] <= x[second] if x[first] > x[second] else x[end] >= x[second]
    # Reflect about the first extremum, if both envelopes then reach the end; else about the end.
    reach = abs(inward[min(len(inward) - 1, 2 * MIRRORED) - 1] - first)
    about_first = not overshoots and reach >= abs(first - end)
    axis = first if about_first else end
    count = 0
    if overshoots and kind == 1:  # the end itself serves as an extremum
        knots[0, 0], knots[1, 0], count = end, x[end], 1
    for place in inward[2 if about_first and kind == 0 else kind :: 2][: MIRRORED - count]:
        knots[0, count], knots[1, count] = 2 * axis - place, x[place]
        count += 1
    return count


@compiled
def envelope(
    x: np.ndarray, extrema: np.ndarray, kind: int, work: np.ndarray, out: np.ndarray
) -> None:
    """The spline through every second extremum, from number ``kind``, and their mirror images."""
    times, values, beyond = work[0], work[1], work[2:4]
    count = mirror(x, extrema, 0, kind, beyond)
    for k in range(count):
        times[k], values[k] = beyond[0, count - 1 - k], beyond[1, count - 1 - k]
    for place in extrema[kind::2]:
        times[count], values[count] = place, x[uint64(place)]
        count += 1
    for k in range(mirror(x, extrema[::-1], len(x) - 1, (len(extrema) - 1 - kind) % 2, beyond)):
        times[count], values[count] = beyond[0, k], beyond[1, k]
        count += 1
    solve_spline(times[:count], values, work[2], work[3], work[4])
    draw_spline(times[:count], values, work[2], work[4], out)


@compiled
def settled(mode: np.ndarray, one: np.ndarray, other: np.ndarray, tolerance: float) -> bool:
    """Whether the last sift removed less than ``tolerance`` times the energy that it left."""
    removed = left = 0.0
    for i in range(len(mode)):
        removed += (0.5 * (one[i] + other[i])) ** 2
        left += mode[i] ** 2
    return removed < tolerance * left


@compiled
def decompose(x: np.ndarray, sifts: int, tolerance: float, rows: np.ndarray) -> None:
    """Fill ``rows`` with the modes of ``x``, the fastest first, and the residue in the last."""
    n = len(x)
    marks, at = np.zeros(n + -n % 8, np.uint8), np.empty(n, np.int64)
    work, envelopes = np.empty((5, n // 2 + 2 * MIRRORED + 1)), np.empty((2, n + BURST))
    one, other, residue = envelopes[0], envelopes[1], rows[-1]
    for i in range(n):
        residue[i] = x[i]
    for row in range(len(rows) - 1):
        mode = rows[row]
        for i in range(n):
            mode[i] = residue[i]
        for _ in range(sifts):
            extrema = at[: find_extrema(mode, marks, at)]
            if len(extrema) <= 2:  # a trend, which stays in the residue
                rows[row:-1] = 0
                return
            envelope(mode, extrema, 0, work, one)
            envelope(mode, extrema, 1, work, other)
            for i in range(n):
                mode[i] -= 0.5 * (one[i] + other[i])
            if tolerance and settled(mode, one, other, tolerance):
                break
        for i in range(n):
            residue[i] -= mode[i]


@cache
def kernel() -> Callable[[np.ndarray, int, float, np.ndarray], None]:
    """:func:`decompose` for each row, compiled once, kept on disk, and free to run on threads."""
    key = fingerprint(decompose)  # numba's cache watches the closure, but not what is called

    @njit("void(f8[:, ::1], i8, f8, f8[:, :, ::1])", cache=True, nogil=True)
    def run(signals: np.ndarray, sifts: int, tolerance: float, out: np.ndarray) -> None:
        for k in range(len(signals) if key else 0):
            decompose(signals[k], sifts, tolerance, out[k])

    return run
