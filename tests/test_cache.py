import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import hfd_core
from hfd_core.cache import cached
from hfd_core.files import atomic
from hfd_core.fingerprint import fingerprint
from hfd_core.simulators import hydraulic

CELL = """
import numpy as np
GAIN = 2
def helper(x):
    return GAIN * x
def unused():
    return 1
class Model:
    depth = 3
    def fit(self, x, power=1):
        return [helper(v) ** power for v in np.sort(x)]
"""


def notebook_model(cell):
    names = {"__name__": "__main__"}
    exec(cell, names)
    return names["Model"]()


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("GAIN = 2", "GAIN = 3", True),
        ("GAIN * x", "GAIN + x", True),
        ("depth = 3", "depth = 4", True),
        ("power=1", "power=2", True),
        ("np.sort", "np.abs", True),
        ("return 1", "return 2", False),
        ("def helper(x):", '\n# a comment\ndef helper(x):\n    """A docstring."""', False),
    ],
)
def test_key_follows_the_code_that_a_notebook_class_runs(old, new, matters):
    before, after = notebook_model(CELL), notebook_model(CELL.replace(old, new))
    assert (fingerprint(before) != fingerprint(after)) == matters


def test_different_values_have_different_keys(tones):
    x = np.arange(6.0)
    values = [1, 1.0, True, "1", b"1", [1], (1,), {1}, {1: None}, [[1], 2], [[1, 2]], None]
    values += [x, x[::-1], x.reshape(2, 3), x.reshape(3, 2).T, x.astype("f4"), x.astype(object)]
    values += [tones, tones + 1, tones.assign_coords(group=tones.group + 1), np.sin, np.cos]
    values += [np.float32(1), np.float32(2), np.random.default_rng(0), np.random.default_rng(1)]
    values += [(n for n in [1]), (n for n in [2])]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint(x.reshape(2, 3)) == fingerprint(np.asfortranarray(x.reshape(2, 3)))


def draw(size):
    return os.urandom(size)


def test_computed_once_for_each_argument():
    lookup = cached(draw)
    assert lookup(16) == lookup(16)
    assert lookup(17)[:16] != lookup(16)


@pytest.mark.parametrize("kept", [0, 1, 10, 50, -1])
def test_a_truncated_entry_is_computed_again(own_cache, kept):
    first = cached(draw)(100)
    (entry,) = own_cache.rglob("*.pickle")
    entry.write_bytes(entry.read_bytes()[:kept])
    second = cached(draw)(100)
    assert len(second) == 100
    assert second != first
    assert cached(draw)(100) == second


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as partial:
        partial.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert [p.read_bytes() for p in tmp_path.iterdir()] == [b"old"]


def test_many_writers_at_once_leave_one_whole_entry(own_cache):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(cached(draw), [2_000_000] * 16))
    assert {len(result) for result in results} == {2_000_000}
    assert len(list((own_cache / "results").iterdir())) == 1
    assert cached(draw)(2_000_000) in results


def test_simulations_can_be_cached(own_cache):
    first = cached(hydraulic.simulate)("landing-gear", 1)
    (entry,) = own_cache.rglob("*.pickle")
    written = entry.stat().st_mtime_ns
    assert cached(hydraulic.simulate)("landing-gear", 1).identical(first)
    assert [path.stat().st_mtime_ns for path in own_cache.rglob("*.pickle")] == [written]


def test_edits_to_the_core_reach_the_keys_and_the_compiled_kernel(tmp_path):
    package = shutil.copytree(Path(hfd_core.__file__).parent, tmp_path / "hfd_core")
    script = (
        "from hfd_core.fingerprint import fingerprint; from hfd_core.methods import make_method;"
        "from hfd_core.simulators import hydraulic;"
        "print(fingerprint(make_method('cnn-v2')), hydraulic.run('landing-gear').mean().item())"
    )

    def key_and_pressure(*edits):
        for file, old, new in edits:
            text = (package / file).read_text(encoding="utf-8")
            assert old in text
            (package / file).write_text(text.replace(old, new), encoding="utf-8")
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    before = key_and_pressure()
    assert key_and_pressure(("plots/style.py", "DPI = 150", "DPI = 75")) == before
    key, pressure = key_and_pressure(
        ("models/blocks.py", '"relu"', '"tanh"'),
        ("simulators/hydraulic/laws.py", "C_D = 0.7", "C_D = 0.61"),
    )
    assert key != before[0]
    assert pressure != before[1]
