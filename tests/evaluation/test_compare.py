import json

import numpy as np
import pytest
from helpers import run

from lesionseg.evaluation.compare import compare
from lesionseg.files import write_csv


def evaluation(folder, dices, data="set"):
    write_csv(
        folder / "cases.csv", ["id", "dice"], ({"id": i, "dice": d} for i, d in enumerate(dices))
    )
    (folder / "metrics.json").write_text(json.dumps({"format_version": 1, "data": data}))
    return folder


def test_pairing_shows_a_small_steady_gain_and_calls_a_noisy_one_noise(tmp_path):
    first = np.linspace(0.3, 0.8, 40)
    noisy = first + 0.01 + np.resize([0.1, -0.1], 40)
    noisy[7] = 0
    runs = {"a": first, "steady": [*(first + 0.01), 0.0], "noisy": noisy}
    folders = [evaluation(tmp_path / name, dices) for name, dices in runs.items()]
    result = compare(folders, "dice", tmp_path / "out")
    steady, noisy = result["others"]
    assert (result["n"], result["not_shared"]) == (40, 1)
    assert (steady["difference"], steady["verdict"]) == (pytest.approx(0.01), "higher")
    assert (noisy["verdict"], noisy["disagreements"][0][0]) == ("within noise", "7")
    assert "within noise" in (tmp_path / "out" / "report.html").read_text()


def test_evaluations_of_different_data_are_not_compared(tmp_path, capsys):
    folders = [evaluation(tmp_path / name, [0.5, 0.6], name) for name in "ab"]
    assert run("compare", *folders, "--out", tmp_path / "out") == 2
    assert "different data" in capsys.readouterr().err
