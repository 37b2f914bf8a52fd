import json
import shutil

import numpy as np
import pytest
from helpers import rows, run, save, save_case


def evaluate(tmp_path, *words, status=0):
    assert run("evaluate", *words, "--out", tmp_path / "out") == status
    return json.loads((tmp_path / "out" / "metrics.json").read_text())


def test_missing_and_wrongly_sized_predictions_count_as_failures(drawn, tmp_path):
    predictions = shutil.copytree(drawn / "test" / "masks", tmp_path / "predictions")
    (predictions / "drawn_100_segmentation.png").unlink()
    save(predictions / "drawn_101_segmentation.png", np.zeros((4, 4), np.uint8))
    metrics = evaluate(tmp_path, drawn, "--predictions", predictions, status=1)
    assert (metrics["n"], metrics["split"], metrics["dice"]) == (6, "test", pytest.approx(4 / 6))
    assert [row["status"] for row in rows(tmp_path / "out" / "cases.csv")[:3]] == [
        "error",
        "error",
        "",
    ]
    assert "drawn_100 has no predicted mask" in (tmp_path / "out" / "report.html").read_text()


def test_the_masks_of_predict_score_as_the_model_does(drawn, tmp_path):
    assert run("predict", drawn / "test", "--out", tmp_path / "results") == 0
    exported = evaluate(tmp_path, drawn, "--predictions", tmp_path / "results")
    direct = evaluate(tmp_path, drawn)
    assert exported["dice"] == direct["dice"] > 0.8
    assert 0 <= direct["flag"]["share_flagged"] <= 1


def test_seen_cases_are_left_out_and_counted(drawn, trained, tmp_path):
    metrics = evaluate(tmp_path, drawn, "--model", trained, "--split", "all")
    assert (metrics["n"], metrics["seen_left_out"]) == (6, 100)
    validation = [drawn, "--model", trained, "--split", "val"]
    assert run("evaluate", *validation, "--out", tmp_path / "none") == 2
    assert evaluate(tmp_path, *validation, "--keep-seen")["seen_kept"] == 4


def test_a_seen_isic_id_is_left_out_whatever_its_bytes(tmp_path):
    data = tmp_path / "data"
    for name in ("ISIC_0000000", "ISIC_9999999"):
        save_case(data / "images" / f"{name}.jpg", data / "masks" / f"{name}.png")
    metrics = evaluate(tmp_path, data)
    assert (metrics["n"], metrics["seen_left_out"], metrics["split"]) == (1, 1, "all")
