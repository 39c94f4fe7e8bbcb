from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hfd_core.runs import describe, open_runs, save_runs


def test_a_file_of_format_1_opens_whole():
    runs = open_runs(Path(__file__).parent / "fixtures" / "runs-v1.nc")
    np.testing.assert_array_equal(runs, np.arange(12).reshape(2, 3, 2))
    assert runs.time.values.tolist() == [0, 0.01, 0.02]
    assert runs.unit.to_series().to_dict() == {"pressure": "bar", "temperature": "°C"}
    assert describe(runs).to_dict("list") == {
        "label": ["healthy", "air"],
        "group": ["healthy-0-0", "air-0-0"],
        "severity": [0, 0.5],
        "observable": [True, False],
    }


def test_a_file_of_a_later_format_is_refused(tones, tmp_path):
    tones.assign_attrs(format_version=99).to_netcdf(tmp_path / "later.nc", engine="h5netcdf")
    with pytest.raises(ValueError, match="later release"):
        open_runs(tmp_path / "later.nc")


def test_netcdf_round_trip(tones, tmp_path):
    runs = tones.assign_coords(observable=tones.group > 3, unit=("channel", ["°C", "bar"]))
    save_runs(runs, tmp_path / "données [1].nc")
    assert open_runs(tmp_path / "données [1].nc").identical(runs)


def test_csv_is_a_long_table_whose_text_stays_text(tones, tmp_path):
    labels = ["=1+1", 'a, "b" 5%s', "fuite\né"]
    runs = tones[:3].assign_coords(label=("run", labels))
    save_runs(runs, tmp_path / "runs.csv")
    table = pd.read_csv(tmp_path / "runs.csv", encoding="utf-8")
    assert list(table) == ["run", "label", "group", "time", "a", "b"]
    assert table.label.unique().tolist() == ["'=1+1", *labels[1:]]
    assert table.run.tolist() == np.repeat(range(3), 64).tolist()
    np.testing.assert_allclose(table[["a", "b"]], runs.values.reshape(-1, 2), rtol=1e-6)
    np.testing.assert_allclose(table.time[:64], runs.time)
