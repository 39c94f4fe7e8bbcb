import hashlib
import os
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from hfd_core.datasets import DataUnavailableError, inverter, load_inverter

MEASURED = Path(os.environ.get("HFD_DATA", ""), "inverter", inverter.FILE)
ROWS = [(508 + k % 50, 508 - k % 7, 0 if k < 4300 else 1 if k < 4600 else 2) for k in range(4900)]
LINES = ["Ia,Ib,VDC,FDD", *(f"{a},{b},507,F{state}" for a, b, state in ROWS)]


@pytest.fixture
def file(tmp_path, monkeypatch):
    path = tmp_path / "inverter" / inverter.FILE
    path.parent.mkdir()
    path.write_bytes("\n".join(LINES).encode())
    digest = hashlib.sha256(np.array(ROWS, "<f8").tobytes()).hexdigest()
    monkeypatch.setattr(inverter, "READINGS_SHA256", digest)
    monkeypatch.setenv("HFD_DATA", str(tmp_path))
    return path


def test_recordings_are_cut_zeroed_and_given_their_third_phase(file):
    runs = load_inverter(length=125)
    assert runs.group.values.tolist() == ["F0"] * 18 + ["F1"] * 2 + ["F2"] * 2
    assert runs.label.values[[0, 18, 20]].tolist() == ["healthy", "b_upper_open", "c_lower_open"]
    assert runs.values[0, 3].tolist() == [1953 % 50, -(1953 % 7), 1953 % 7 - 1953 % 50]
    assert runs.values[19, 1, 0] == 4426 % 50
    assert runs.time[10] == 1


def test_a_file_saved_again_gives_the_same_runs(file):
    clean = load_inverter()
    file.write_bytes("\r\n".join([*LINES[:9], "", *LINES[9:], ",,,", ""]).encode("utf-8-sig"))
    assert load_inverter().identical(clean)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([line.replace(",", ";") for line in LINES], "must be comma-separated"),
        ([*LINES, "x,1,1,F2"], "numbers in Ia and Ib"),
        ([LINES[0], *sorted(LINES[1:])], "differs from the published file"),
        (LINES[:-1], "among its 4,899 rows"),
        ([*LINES[:-1], ",508,507,F2"], "differs from the published file"),
    ],
)
def test_a_damaged_file_is_named(file, lines, message):
    file.write_bytes("\n".join(lines).encode())
    with pytest.raises(ValueError, match=message):
        load_inverter()


def test_bad_arguments_are_named(file):
    with pytest.raises(ValueError, match="unknown recording 'F9'"):
        load_inverter(["F9"])
    with pytest.raises(ValueError, match="at most the 300 samples of F1, got 301"):
        load_inverter(length=301)


def test_the_file_is_downloaded_or_the_way_to_supply_it_is_given(file, monkeypatch):
    clean = load_inverter()
    monkeypatch.delenv("HFD_DATA")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=file.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{listener.server_port}/dataset%20CSV.csv"
        monkeypatch.setattr(inverter, "ARCHIVE", replace(inverter.ARCHIVE, url=url))
        with pytest.raises(DataUnavailableError, match=r"checksum was wrong.*save it as 'dataset"):
            load_inverter()
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        monkeypatch.setattr(inverter, "ARCHIVE", replace(inverter.ARCHIVE, sha256=digest))
        assert load_inverter().identical(clean)
        listener.shutdown()


@pytest.mark.skipif(not MEASURED.is_file(), reason="needs the measured recordings under HFD_DATA")
def test_the_measured_healthy_currents_are_balanced_sines():
    (run,) = load_inverter("F0", length=2048).values
    spectrum = np.abs(np.fft.rfft(run, axis=0))
    assert 2048 / spectrum.argmax(axis=0) == pytest.approx([46] * 3, abs=2)
    assert np.abs(run.mean(axis=0)).max() < 0.15 * run.std()
