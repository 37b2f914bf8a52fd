import json
import shutil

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
    assert (steady["difference"], steady["verdict"]) == (pytest.approx(0.01), "better")
    assert (noisy["verdict"], noisy["worse_cases"][0][0]) == ("within noise", "7")
    assert "within noise" in (tmp_path / "out" / "report.html").read_text()


def test_evaluations_of_different_data_are_not_compared(tmp_path, capsys):
    folders = [evaluation(tmp_path / name, [0.5, 0.6], name) for name in "ab"]
    assert run("compare", *folders, "--out", tmp_path / "out") == 2
    assert "different data" in capsys.readouterr().err


def test_sets_are_known_by_their_cases_and_warnings_are_passed_on(drawn, tmp_path, capsys):
    shutil.copytree(drawn / "test", tmp_path / "renamed")
    shutil.copytree(drawn / "val", tmp_path / "other" / "test")
    run("evaluate", drawn / "test", "--out", tmp_path / "a")
    run("evaluate", tmp_path / "renamed", "--out", tmp_path / "b", "--box-error", 0.05)
    run("evaluate", tmp_path / "other" / "test", "--out", tmp_path / "c")
    assert run("compare", tmp_path / "a", tmp_path / "c", "--out", tmp_path / "out") == 2
    capsys.readouterr()
    assert run("compare", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "out") == 0
    assert "given each reference's box" in capsys.readouterr().out
    assert "given each reference's box" in (tmp_path / "out" / "table.tex").read_text()


def test_folders_of_seeds_are_rows_over_several_sets(tmp_path):
    for method, gain in (("base", 0), ("mine_50%", 0.1)):
        for data in ("x", "y"):
            for seed in range(3):
                dices = np.linspace(0.5, 0.7, 9) + gain + 0.01 * seed
                evaluation(tmp_path / method / data / str(seed), dices, data)
    compare([tmp_path / "base", tmp_path / "mine_50%"], "dice", tmp_path / "out")
    row = r"mine\_50\% & 0.7100 $\pm$ 0.0100 & 0.7100 $\pm$ 0.0100 \\"
    assert row in (tmp_path / "out" / "table.tex").read_text()
    assert "| base | 0.6100 ± 0.0100 |" in (tmp_path / "out" / "table.md").read_text()
    assert len(list((tmp_path / "out" / "figures").iterdir())) == 4


def test_a_smaller_distance_is_better(tmp_path):
    for name, distances in (("a", [9, 8, 7]), ("b", [3, 2, 2])):
        evaluation(tmp_path / name, [])
        cases = ({"id": i, "hd95_px": d} for i, d in enumerate(distances))
        write_csv(tmp_path / name / "cases.csv", ["id", "hd95_px"], cases)
    compared = compare([tmp_path / "a", tmp_path / "b"], "hd95_px", tmp_path / "out")
    assert compared["others"][0]["verdict"] == "better"
