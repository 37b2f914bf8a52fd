import json
import re
import shutil
import subprocess
import sys

import pytest
from helpers import rows, run
from omegaconf import OmegaConf

from lesionseg import LesionsegError, Segmenter
from lesionseg.datasets.drawn import write_drawn_set
from lesionseg.nets.store import load_network

TINY = ["model=perceptron", "model.size=64", "augmentation=flips", "trainer.max_epochs=1"]
MINE = """
from torch import nn

class Net(nn.Sequential):
    def __init__(self, width):
        super().__init__(nn.Conv2d(3, width, 3, 2, 1), nn.ReLU(), nn.Conv2d(width, 1, 1))
"""


@pytest.fixture
def data(tmp_path):
    write_drawn_set(tmp_path / "data", {"": 12})
    return tmp_path / "data"


def seeds(out):
    return [OmegaConf.load(path).seed for path in sorted(out.glob("*/config.yaml"))]


def test_a_users_network_goes_through_folds_that_keep_patients_together(
    data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "mine.py").write_text(MINE)
    patients = {f"drawn_{n:03}": n // 3 for n in range(12)}
    (tmp_path / "p.csv").write_text(
        "image,subject_id\n" + "".join(f"{i},{p}\n" for i, p in patients.items())
    )
    words = ["model=custom", "model.module._target_=mine.Net", "+model.module.width=4", *TINY[1:]]
    assert run("train", data, "--out", "[runs]", "--folds", 2, "--metadata", "p.csv", *words) == 0
    folds = [rows(tmp_path / "[runs]" / fold / "split.csv") for fold in "01"]
    held_out = [{patients[row["image"]] for row in fold if row["split"] == "val"} for fold in folds]
    assert (held_out[0] | held_out[1], held_out[0] & held_out[1]) == ({0, 1, 2, 3}, set())
    assert json.loads((tmp_path / "[runs]" / "out-of-fold" / "metrics.json").read_text())["n"] == 12

    (tmp_path / "mine.py").unlink()
    subprocess.run(
        [sys.executable, "-m", "lesionseg", "predict", data / "images", "--model", "[runs]"],
        check=True,
    )
    assert len(Segmenter("[runs]").paths) == 2
    with pytest.raises(LesionsegError, match="never names its code"):
        load_network(tmp_path / "[runs]" / "0" / "weights.safetensors")


def test_a_resumed_sweep_runs_what_is_new(data, out):
    assert run("train", data, "--out", out, "-m", "seed=0", *TINY) == 0
    first = (out / "0" / "model.onnx").stat().st_mtime_ns
    assert run("train", data, "--out", out, "-m", "seed=5,0", *TINY) == 2
    assert run("train", data, "--out", out, "-m", "seed=5,0", "--resume", *TINY) == 0
    assert (seeds(out), (out / "0" / "model.onnx").stat().st_mtime_ns) == ([0, 5], first)
    assert run("evaluate", data, "--model", out, "--each", "--keep-seen", "--out", out / "e") == 0
    assert len(list(out.glob("e/*/metrics.json"))) == 2


def test_a_sweep_of_version_1_finishes_its_own_runs(version_1, out):
    shutil.copytree(version_1 / "unfinished", out / "0")
    words = "train", version_1 / "data", "--out", out, "--resume", "-m"
    assert run(*words, "seed=7") == 2
    assert run(*words, "seed=0") == 0
    assert [path.parent.name for path in out.glob("*/config.yaml")] == ["0"]
    assert [row["epoch"] for row in rows(out / "0" / "history.csv")] == list("1234")


@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_a_run_of_version_1_is_not_resumed_under_other_choices(sweep, version_1, out, capsys):
    shutil.copytree(version_1 / "unfinished", out / "0")
    words = "train", version_1 / "data", "--out", out if sweep else out / "0", "--resume", *sweep
    for other in ("model=perceptron", "optimiser=adam", "augmentation=mild", "quantise=false"):
        assert run(*words, other) == 2
        assert "started with other settings" in capsys.readouterr().err
    assert run(*words, "optimiser=adamw", "augmentation=strong", "quantise=true") == 0


def test_a_sweep_of_version_2_finds_its_runs_again(data, out):
    words = "train", data, "--out", out, "-m", "seed=0", *TINY[:2], TINY[3]
    assert run(*words, "augmentation.clean_share=0") == 0
    config, record = out / "0" / "config.yaml", out / "0" / "run.json"
    config.write_text(re.sub(r" *clean_share.*\n", "", config.read_text()))
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 2}))
    (out / "0" / "model.onnx").unlink()
    assert [run(*words, "--resume") for _ in range(2)] == [0, 0]
    assert [path.parent.name for path in out.glob("*/model.onnx")] == ["0"]


@pytest.mark.parametrize(
    "words",
    [
        "hydra/launcher=joblib hydra.launcher.n_jobs=2 trainer.workers=1 seed=0,1",
        "hydra/launcher=submitit_local seed=0,1",
        "hydra/sweeper=optuna hydra.sweeper.n_trials=2 hydra.sweeper.direction=maximize "
        "optimiser.algorithm.lr=interval(0.001,0.01)",
    ],
)
def test_hydras_launchers_and_sweepers_run_a_sweep(words, data, out):
    assert run("train", data, "--out", out, "-m", *words.split(), *TINY) == 0
    assert len(Segmenter(out).paths) == 2


def test_loggers_callbacks_and_clipping_work_from_the_config(data, out):
    stop = "+callbacks.stop={_target_:lightning.pytorch.callbacks.EarlyStopping,"
    stop += "monitor:val_dice,mode:max,min_delta:1,patience:1}"
    options = [
        stop,
        "trainer.max_epochs=9",
        "+trainer.gradient_clip_val=1",
        "trainer.precision=bf16-mixed",
    ]
    assert run("train", data, "--out", out, *TINY, *options) == 0
    logged = [float(row["val_dice"]) for row in rows(out / "logs" / "version_0" / "metrics.csv")]
    assert logged == pytest.approx(
        [float(row["val_dice"]) for row in rows(out / "history.csv")], abs=1e-5
    )
    assert len(logged) == 2
