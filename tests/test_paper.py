"""The command that regenerates the paper's tables."""

import paper
import pytest

from lesionseg.training.config import compose_config


def test_every_row_is_another_valid_config(tmp_path):
    runs = paper.benchmark_runs(tmp_path) + paper.ablation_runs(tmp_path)
    configs = {(run.train, str(compose_config(run.overrides.split()))) for run in runs}
    assert len(configs) == len({run.folder for run in runs}) == len(runs)


def test_a_run_is_done_once_and_costed(drawn, tmp_path, monkeypatch):
    run = paper.Run(tmp_path, drawn, drawn, f"{paper.SHORT} model=perceptron model.size=64")
    run.complete()
    assert "Epoch 10/10" in (run.model / "train.log").read_text()
    assert (run.scores()["split"], run.scores()["n"]) == ("test", 6)
    assert run.scores()["dice"] > 0.5
    assert paper.cost_of([run.model])[0][0] == "7"
    monkeypatch.setattr(paper, "lesionseg", lambda *words: pytest.fail(f"ran {words}"))
    run.complete()
