"""The command that regenerates the paper's tables."""

import paper
import pytest

from lesionseg.training.config import compose_config


def test_every_row_of_the_ablation_is_another_valid_config():
    overrides = [f"{paper.RECIPE} {words} model.size=128" for _, words in paper.ABLATION.values()]
    configs = {str(compose_config(words.split())) for words in overrides}
    assert len(configs) == len(paper.ABLATION)


def test_a_run_is_done_once_and_costed(drawn, tmp_path, monkeypatch):
    run = paper.Run(tmp_path, drawn, drawn, "model=perceptron", paper.Schedule(64, 60))
    run.complete()
    assert "Epoch 10/10" in (run.model / "train.log").read_text()  # Six batches to an epoch.
    assert (run.scores()["split"], run.scores()["n"]) == ("test", 6)
    assert run.scores()["dice"] > 0.5
    assert paper.cost_of([run.model])[0][0] == "7"
    monkeypatch.setattr(paper, "lesionseg", lambda *words: pytest.fail(f"ran {words}"))
    run.complete()
