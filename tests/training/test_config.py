from importlib.resources import files

import pytest
import torch
from helpers import run
from hydra.utils import instantiate

from lesionseg.datasets.cache import CachedCase
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.geometry import to_grey
from lesionseg.training.config import compose_config, sweep
from lesionseg.training.fit.depthwise import speed_up_depthwise
from lesionseg.training.fit.samples import AugmentedSamples, EpochSampler

GROUPS = ("data", "loss", "augmentation", "optimiser", "trainer", "experiment")
CHOICES = [f"{g}={p.name[:-5]}" for g in GROUPS for p in (files("lesionseg.conf") / g).iterdir()]


def samples_of(config):
    image, mask = draw_lesion(0)
    return AugmentedSamples(
        [CachedCase(None, image, to_grey(mask), frozenset())], [1], 64, config.augmentation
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
    assert 40 < sum(bool(sample.hints.any()) for sample in forwards) < 100
    assert 2 < sum(not sample.targets.any() for sample in forwards) < 50


def test_processes_share_an_epoch_without_overlap():
    shares = [[case for case, _ in EpochSampler([1] * 16, 4, 0, rank, 2)] for rank in (0, 1)]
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


def test_a_set_comes_up_in_proportion_to_its_weight():
    cases = [case for case, _ in EpochSampler([3] * 10 + [1] * 30, 4, 0, 0, 1)]
    assert sum(case < 10 for case in cases) == pytest.approx(20, abs=3)
    assert set(range(10)) <= set(cases)


@pytest.mark.parametrize(("kernel", "stride"), [(3, 2), (5, 1), (5, 2), (7, 1)])
def test_the_faster_depthwise_gradients_are_the_usual_ones(kernel, stride):
    conv = torch.nn.Conv2d(8, 8, kernel, stride, kernel // 2, groups=8)
    x = torch.randn(3, 8, 10, 13, requires_grad=True)
    usual = torch.autograd.grad(conv(x).square().sum(), [x, *conv.parameters()])
    speed_up_depthwise(conv)
    assert "forward" in vars(conv)
    faster = torch.autograd.grad(conv(x).square().sum(), [x, *conv.parameters()])
    torch.testing.assert_close(faster, usual, atol=1e-3, rtol=1e-4)
