from importlib.resources import files

import pytest
import torch
from helpers import run
from hydra.utils import instantiate

from lesionseg.datasets.cache import Reduced
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.geometry import to_grey
from lesionseg.training.config import compose_config, sweep
from lesionseg.training.samples import AugmentedSamples, EpochSampler

GROUPS = ("data", "loss", "augmentation", "optimiser", "trainer", "experiment")
CHOICES = [f"{g}={p.name[:-5]}" for g in GROUPS for p in (files("lesionseg.conf") / g).iterdir()]


def samples_of(config):
    image, mask = draw_lesion(0)
    return AugmentedSamples(
        [Reduced(None, image, to_grey(mask), frozenset())], 64, config.augmentation
    )


@pytest.mark.parametrize("choice", sorted(CHOICES))
def test_every_config_instantiates(choice):
    config = compose_config([choice])
    assert callable(instantiate(config.loss))
    assert instantiate(config.optimiser.algorithm, [torch.zeros(1)]).defaults["lr"] > 0
    assert samples_of(config)[0, 0].images.shape == (3, 64, 64)


def test_a_sample_depends_on_its_seed_alone():
    first, second = (samples_of(compose_config([])) for _ in range(2))
    forwards = [first[0, seed] for seed in range(200)]
    for seed in (150, 3):
        assert all(map(torch.equal, second[0, seed], forwards[seed]))
    assert len({sample.images.numpy().tobytes() for sample in forwards}) > 190
    assert 50 < sum(bool(sample.hints.any()) for sample in forwards) < 100
    assert 5 < sum(not sample.targets.any() for sample in forwards) < 50


def test_processes_share_an_epoch_without_overlap():
    shares = [[case for case, _ in EpochSampler(16, 4, 0, rank, 2)] for rank in (0, 1)]
    assert sorted(shares[0] + shares[1]) == list(range(16))


def test_cfg_prints_the_papers_recipe(capsys):
    assert (
        run("train", "isic2018", "--cfg", "job", "experiment=paper", "data.paper_split=true") == 0
    )
    printed = capsys.readouterr().out
    for line in ("max_epochs: 200", "size: 256", "lr: 0.0001", "paper_split: true"):
        assert line in printed


def test_a_mistyped_override_is_explained(drawn, capsys):
    assert run("train", drawn, "trainer.max_epoch=1") == 2
    assert "max_epoch" in capsys.readouterr().err


def test_a_sweep_is_every_combination():
    assert sweep(["seed=0,1", "model.kernels=[3,5]"]) == [
        ["seed=0", "model.kernels=[3,5]"],
        ["seed=1", "model.kernels=[3,5]"],
    ]
