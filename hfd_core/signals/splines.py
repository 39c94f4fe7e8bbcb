"""Cubic splines with knots at whole samples, compiled. Callers lend all arrays.

Here and in the sifting, ``uint64`` marks an index as not negative, which spares numba a test.
"""

from typing import Any

import numba
import numpy as np

uint64: Any = numba.uint64
compiled = numba.njit(error_model="numpy", fastmath={"contract"})

BURST = 8  # samples drawn at once; an output needs this many spare places


@compiled
def _end_row(
    near: float, far: float, near_chord: float, far_chord: float, knots: int
) -> tuple[float, float, float]:
    """(a, b, c) such that a × the end's slope + b × its neighbour's slope = c."""
    if knots == 3:  # natural: no curvature at the end
        return 2.0, 1.0, 3 * near_chord
    both = near + far  # not-a-knot: the two outermost pieces are one cubic
    return far, both, ((3 * near + 2 * far) * far * near_chord + near**2 * far_chord) / both


@compiled
def solve_spline(
    t: np.ndarray, y: np.ndarray, chord: np.ndarray, upper: np.ndarray, slope: np.ndarray
) -> None:
    """Find each piece's ``chord`` and each knot's ``slope``, by Thomas's algorithm."""
    last = len(t) - 1
    for k in range(last):
        chord[k] = (y[k + 1] - y[k]) / (t[k + 1] - t[k])
    a, b, c = _end_row(t[1] - t[0], t[2] - t[1], chord[0], chord[1], len(t))
    u, s = b / a, c / a
    upper[0], slope[0] = u, s
    for k in range(last - 1):  # the curvature is continuous at knot k + 1
        before, after = t[k + 1] - t[k], t[k + 2] - t[k + 1]
        inverse = 1 / (2 * (before + after) - after * u)
        u = before * inverse
        s = (3 * (after * chord[k] + before * chord[k + 1]) - after * s) * inverse
        upper[k + 1], slope[k + 1] = u, s
    near, far = t[last] - t[last - 1], t[last - 1] - t[last - 2]
    a, b, c = _end_row(near, far, chord[last - 1], chord[last - 2], len(t))
    slope[last] = s = (c - b * s) / (a - b * u)
    for back in range(last):
        i = uint64(last - 1 - back)
        slope[i] = s = slope[i] - upper[i] * s


@compiled
def draw_spline(
    t: np.ndarray, y: np.ndarray, chord: np.ndarray, slope: np.ndarray, out: np.ndarray
) -> None:
    """Write the spline's value at every sample. The knots must reach both ends."""
    length = len(out) - BURST
    for k in range(len(t) - 1):
        inverse = 1 / (t[k + 1] - t[k])
        bend = (slope[k] + slope[k + 1] - 2 * chord[k]) * inverse
        c0, c1, c2, c3 = y[k], slope[k], (chord[k] - slope[k]) * inverse - bend, bend * inverse
        origin = int(t[k])
        # Whole bursts, since loops of uneven length are slow. The next piece overwrites the excess.
        start, stop = max(origin, 0), min(int(t[k + 1]) + 1, length)
        if start < stop <= start + BURST:
            for j in range(BURST):
                s = float(start - origin) + j
                out[uint64(start + j)] = c0 + s * (c1 + s * (c2 + s * c3))
        else:
            for i in range(start, stop):
                s = float(i - origin)
                out[uint64(i)] = c0 + s * (c1 + s * (c2 + s * c3))
