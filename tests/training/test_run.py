import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import QUICK, command, dice, kill_when, rows, run, save

from lesionseg import Segmenter
from lesionseg.datasets.drawn import write_drawn_set
from lesionseg.datasets.layouts import open_data, open_unlabelled
from lesionseg.files import file_hash, write_csv
from lesionseg.geometry import Box
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.photos import read_photo
from lesionseg.inference.model_file import Thresholds
from lesionseg.training.config import compose_config
from lesionseg.training.data import Sources, gather


def test_a_run_writes_its_folder_and_learns(trained, drawn, tmp_path):
    assert {path.name for path in trained.iterdir()} == {
        *("model.onnx", "weights.safetensors", "checkpoint.ckpt", "config.yaml", "run.json"),
        *("split.csv", "train.log", "history.csv", "curves.png", "samples.png", "logs"),
    }
    assert Segmenter(trained).info.thresholds.review_novelty == Thresholds.review_novelty
    assert b"drawn_0" not in (trained / "model.onnx").read_bytes()
    assert run("evaluate", drawn, "--model", trained, "--out", tmp_path) == 0
    assert json.loads((tmp_path / "metrics.json").read_text())["dice"] > 0.8


def test_a_finished_run_is_never_overwritten(trained, drawn, capsys):
    before = (trained / "model.onnx").stat().st_mtime_ns
    assert run("train", drawn, "--out", trained, *QUICK) == 2
    assert "finished run" in capsys.readouterr().err
    assert run("train", drawn, "--out", trained, "--resume") == 0
    assert run("train", drawn, "--out", trained, "--resume", *QUICK, "seed=1") == 2
    assert run("train", drawn / "train", "--out", trained, "--resume") == 2
    assert "other data" in capsys.readouterr().err
    assert (trained / "model.onnx").stat().st_mtime_ns == before


def test_a_killed_run_resumes_to_the_unbroken_result(trained, drawn, tmp_path):
    kill_when((tmp_path / "checkpoint.ckpt").exists, "train", drawn, "--out", tmp_path, *QUICK)
    assert "Epoch 3/3" not in (tmp_path / "train.log").read_text()
    assert run("train", drawn, "--out", tmp_path, *QUICK) == 2
    assert run("train", drawn, "--out", tmp_path, "--resume", *QUICK, "seed=1") == 2
    assert run("train", drawn, "--out", tmp_path, "--resume") == 0
    for name in ("weights.safetensors", "history.csv"):
        assert (tmp_path / name).read_bytes() == (trained / name).read_bytes()


def test_a_multirun_fine_tunes_under_a_teacher_and_inherits(trained, tmp_path):
    data, out = tmp_path / "data", tmp_path / "runs"
    write_drawn_set(data, {"": 8})
    options = ["--from", "builtin", "--teacher", trained, "--multirun", "trainer.max_epochs=1"]
    assert run("train", data, "--out", out, *options, "loss.teacher_share=0,0.7") == 0
    assert rows(out / "0" / "history.csv") != rows(out / "1" / "history.csv")
    tuned, builtin = Segmenter(out / "1").info, Segmenter().info
    assert tuned.thresholds == builtin.thresholds
    assert set(tuned.seen) >= {*builtin.seen, *Segmenter(trained).info.seen}


def test_enough_validation_cases_calibrate_the_confidence(tmp_path):
    data, extra, out = tmp_path / "data", tmp_path / "extra", tmp_path / "run"
    write_drawn_set(tmp_path, {"data": 16, "extra": 36})
    options = ["--from", "builtin", "trainer.max_epochs=1", "quantise=true", "--validate", extra]
    assert run("train", data, "--out", out, *options) == 0
    log = (out / "train.log").read_text()
    assert "on 16 cases, validating on 36" in log
    assert "in INT8" not in log
    assert run("evaluate", extra, "--model", out, "--keep-seen", "--out", tmp_path / "e") == 0
    errors = [float(r["confidence"]) - float(r["iou"]) for r in rows(tmp_path / "e" / "cases.csv")]
    assert abs(np.mean(errors)) < 0.02
    assert Segmenter(out).info.thresholds.no_lesion_peak <= -2


def test_a_resnet_encoder_is_tried_in_int8(tmp_path):
    data, extra, out = tmp_path / "data", tmp_path / "extra", tmp_path / "run"
    write_drawn_set(tmp_path, {"data": 16, "extra": 36})
    options = ["model=resnet", "model.size=64", "model.pretrained=false", "trainer.max_epochs=1"]
    assert run("train", data, "--out", out, "--validate", extra, *options) == 0
    assert "in INT8" in (out / "train.log").read_text()


def test_teachers_label_photos_that_have_no_mask(tmp_path, segmenter, capsys):
    write_drawn_set(tmp_path, {"data": 4, "more": 3})
    data, photos = open_data(tmp_path / "data"), tmp_path / "more" / "images"
    config = compose_config(["data.weights=[1,3]"])
    gathered = gather(
        Sources([data], unlabelled=[open_unlabelled(photos)], teachers=[segmenter]), config
    )
    assert gathered.weights == pytest.approx([1 / 3] * 3 + [1] * 3)
    for case in gathered.train[3:]:
        truth = read_mask(tmp_path / "more" / "masks" / f"{case.case.id}_segmentation.png")
        assert dice(case.coverage > 127, truth) > 0.85
    assert run("train", tmp_path / "data", "--unlabelled", photos) == 2
    assert "needs a --teacher" in capsys.readouterr().err


def test_runs_of_format_version_1_predict_resume_and_fine_tune(version_1, tmp_path):
    data, old = version_1 / "data", version_1 / "run"
    assert run("evaluate", data, "--model", old, "--out", version_1 / "again") == 0
    assert (
        run("compare", version_1 / "evaluation", version_1 / "again", "--out", tmp_path / "c") == 0
    )
    (again,) = json.loads((tmp_path / "c" / "comparison.json").read_text())["others"]
    assert abs(again["difference"]) < 0.01
    assert run("train", data, "--out", version_1 / "unfinished", "--resume") == 0
    assert [row["epoch"] for row in rows(version_1 / "unfinished" / "history.csv")] == list("1234")
    assert (
        run("train", data, "--from", old, "--out", tmp_path / "tuned", "trainer.max_epochs=1") == 0
    )
    assert float(rows(tmp_path / "tuned" / "history.csv")[0]["val_dice"]) > 0.9


def test_two_processes_train_together_and_one_writes(drawn, tmp_path):
    options = ["trainer.devices=2", "trainer.strategy=ddp", "trainer.batch_size=4"]
    words = command("train", drawn, "--out", tmp_path, *QUICK, *options)
    printed = subprocess.check_output(words, stderr=subprocess.STDOUT, text=True, timeout=600)
    assert "leaked" not in printed
    log = (tmp_path / "train.log").read_text()
    assert log.count("Epoch 3/3") == log.count("Per-image Dice on 4 validation cases") == 1


def test_a_diverging_run_stops_with_the_cause(drawn, tmp_path, capsys):
    assert run("train", drawn, "--out", tmp_path, *QUICK, "optimiser.algorithm.lr=1e30") == 2
    assert "The loss became" in capsys.readouterr().err
    assert not (tmp_path / "model.onnx").exists()


def test_a_model_that_predicts_nothing_is_not_exported(tmp_path, capsys):
    write_drawn_set(tmp_path / "data", {"train": 32, "val": 2})
    for mask in (tmp_path / "data" / "train" / "masks").iterdir():
        save(mask, np.pad([[True]], ((0, 239), (0, 319))))
    options = [*QUICK, "optimiser.algorithm.lr=0.03", "trainer.batch_size=4"]
    assert run("train", tmp_path / "data", "--out", tmp_path / "run", *options) == 2
    assert "outlines nothing" in capsys.readouterr().err
    assert not (tmp_path / "run" / "model.onnx").exists()


def test_all_faults_of_the_data_come_in_one_message(tmp_path, capsys):
    data = tmp_path / "data"
    write_drawn_set(data, {"": 5})
    (data / "masks" / "drawn_000_segmentation.png").unlink()
    (data / "images" / "drawn_001.jpg").write_bytes(b"no")
    save(data / "masks" / "drawn_002_segmentation.png", np.zeros((5, 5), np.uint8))
    assert run("train", data, "--out", tmp_path / "run", *QUICK) == 2
    message = capsys.readouterr().err
    for text in ("drawn_000.jpg has no mask", "drawn_001.jpg is not a", "is 5x5"):
        assert text in message


def test_each_picture_is_trained_on_once_and_never_when_held_out(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write_drawn_set(first, {"train": 3, "val": 1, "test": 1})
    write_drawn_set(second, {"": 7})
    for kind, ending in (("images", ".jpg"), ("masks", "_segmentation.png")):
        shutil.copy(
            first / "val" / kind / f"drawn_003{ending}", first / "train" / kind / f"x{ending}"
        )
    data = gather(Sources([open_data(first), open_data(second)]), compose_config([]))
    assert [case.case.image.stem[-1] for case in data.train] == list("01256")
    assert all(case.case.mask.is_relative_to(first) for case in data.train[:3])
    assert {"image": "train/x", "split": "unused", "trained_as": "1 first"} in data.splits
    write_csv(tmp_path / "split.csv", list(data.splits[0]), data.splits)
    sets = [open_data(first), open_data(second)]
    again = gather(Sources(sets, tmp_path / "split.csv"), compose_config([]))
    assert [c.case.image for c in again.train + again.val] == [
        c.case.image for c in data.train + data.val
    ]


def test_a_run_of_format_version_2_that_was_stopped_while_exporting_ends_the_same(
    trained, drawn, tmp_path
):
    old = shutil.copytree(trained, tmp_path / "old")
    (old / "model.onnx").unlink()
    record, config = old / "run.json", old / "config.yaml"
    record.write_text(record.read_text().replace('"format_version": 3', '"format_version": 2'))
    config.write_text(re.sub(r" *clean_share: .*\n", "", config.read_text()))
    assert run("train", drawn, "--out", old, "--resume", *QUICK) == 0
    assert file_hash(old / "weights.safetensors") == file_hash(trained / "weights.safetensors")


def test_tighten_takes_its_amount_off_the_logits(trained, drawn, tmp_path):
    assert run("train", drawn, "--out", tmp_path, *QUICK, "+tighten=1") == 0
    photo = read_photo(min(drawn.rglob("images/*")))
    plain, tight = (Segmenter(m).look(photo, Box(0, 0, *photo.size)) for m in (trained, tmp_path))
    np.testing.assert_allclose(tight.logits, plain.logits - 1, atol=1e-4)
