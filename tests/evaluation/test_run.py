import json
import shutil

import cv2
import numpy as np
import onnx
import onnx.parser
import pytest
from helpers import rows, run, save, save_case
from PIL import Image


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


def test_seen_photos_are_left_out_when_saved_again_or_scored_as_masks(drawn, trained, tmp_path):
    data = shutil.copytree(drawn / "test", tmp_path / "data")
    for n in range(4):
        with Image.open(drawn / "train" / "images" / f"drawn_00{n}.jpg") as picture:
            picture.save(data / "images" / f"{n}.jpg", quality=50)
        shutil.copy(
            drawn / "train" / "masks" / f"drawn_00{n}_segmentation.png", data / "masks" / f"{n}.png"
        )
    run("predict", data / "images", "--model", trained, "--out", tmp_path / "results")
    for source in (("--model", trained), ("--predictions", tmp_path / "results")):
        metrics = evaluate(tmp_path, data, *source)
        assert (metrics["n"], metrics["seen_left_out"]) == (6, 4)


def test_scores_by_a_column_by_size_and_in_size(drawn, tmp_path, capsys):
    predictions = tmp_path / "predictions"
    for path in (drawn / "test" / "masks").iterdir():
        save(predictions / path.name, cv2.dilate(np.asarray(Image.open(path)), np.ones((5, 5))))
    table = tmp_path / "table.csv"
    table.write_text("Image;Skin type\ndrawn_100.jpg;II\ndrawn_101;ii\ndrawn_102;V\n")
    options = ["--metadata", table, "--by", "skin_type", "--by", "size"]
    metrics = evaluate(tmp_path, drawn, "--predictions", predictions, *options)
    groups = [(group["group"], group["n"]) for group in metrics["by"]["skin_type"]]
    assert groups == [("II", 2), ("V", 1), ("(not given)", 3)]
    assert sum(group["n"] for group in metrics["by"]["size"]) == 6
    low, high = metrics["size"]["limits"]
    assert 1 < low < metrics["size"]["bias"] < high < 1.3
    assert "Pooled" not in capsys.readouterr().out + (tmp_path / "out" / "report.html").read_text()


def test_clicks_are_made_from_the_reference(drawn, tmp_path):
    metrics = evaluate(tmp_path, drawn, "--clicks", 3)
    assert (metrics["clicks"], metrics["dice"] > 0.9) == (3, True)


def test_faint_predictions_are_empty_and_inverted_sets_are_refused(drawn, tmp_path, capsys):
    for path in (drawn / "test" / "masks").iterdir():
        save(tmp_path / "faint" / path.name, np.asarray(Image.open(path)) // 5)
        save(tmp_path / "inverted" / path.name, 255 - np.asarray(Image.open(path)))
    assert evaluate(tmp_path, drawn, "--predictions", tmp_path / "faint")["dice"] == 0
    assert "The predicted mask is empty for" in capsys.readouterr().out
    references = ["--images", drawn / "test" / "images", "--masks", tmp_path / "inverted"]
    for words in ([drawn, "--predictions", tmp_path / "inverted"], references):
        assert run("evaluate", *words, "--out", tmp_path / "none") == 2
        assert "6 of 6 masks are inverted" in capsys.readouterr().err


def test_a_plain_onnx_file_is_scored_given_its_normalisation(drawn, trained, tmp_path, capsys):
    darkness = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 13]>
        darkness (float[1, 3, 96, 128] x) => (float[1, 1, 96, 128] y)
        <float gain = {40}, float share = {0.8}> {
            grey = ReduceMean <axes = [1]> (x)
            skin = ReduceMean (x)
            level = Mul (skin, share)
            dark = Sub (level, grey)
            y = Mul (dark, gain)
        }""")
    onnx.save(darkness, path := tmp_path / "plain.onnx")
    assert evaluate(tmp_path, drawn, "--model", path, "--normalise", "unit")["dice"] > 0.8
    for model, words in ((path, "--normalise"), (trained / "checkpoint.ckpt", "folder of its run")):
        assert run("evaluate", drawn, "--model", model, "--out", tmp_path / "none") == 2
        assert words in capsys.readouterr().err


def test_several_models_are_an_ensemble(drawn, trained, tmp_path):
    alone = [evaluate(tmp_path, drawn, "--model", model) for model in ("builtin", trained)]
    both = evaluate(tmp_path, drawn, "--model", "builtin", "--model", trained, "--split", "all")
    assert both["seen_left_out"] == 100
    assert both["dice"] not in (alone[0]["dice"], alone[1]["dice"])
    assert both["dice"] > min(metrics["dice"] for metrics in alone)
