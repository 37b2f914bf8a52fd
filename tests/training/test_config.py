import pickle
from importlib.resources import files
from multiprocessing.reduction import ForkingPickler

import pytest
import torch
from helpers import run
from hydra.utils import instantiate

from lesionseg import LesionsegError
from lesionseg.datasets.cache import CachedCase
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.geometry import to_grey
from lesionseg.training.config import compose_config
from lesionseg.training.fit import machine
from lesionseg.training.fit.depthwise import speed_up_depthwise
from lesionseg.training.fit.samples import AugmentedSamples, EpochSampler

GROUPS = ("data", "loss", "augmentation", "optimiser", "trainer", "logger", "experiment")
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
    first, second = (samples_of(compose_config(["experiment=clinic"])) for _ in range(2))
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


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("lr=0.01", "Did you mean optimiser.algorithm.lr"),
        ("+lr=0.01", "Did you mean optimiser.algorithm.lr"),
        ("+model.depth=3", "no setting 'model.depth'"),
        ("+trainer.max_epoch=3", "Did you mean trainer.max_epochs"),
        ("+optimiser.algorithm.momentum=0.9", "momentum"),
        ("model.burger=maybe", "model.burger is 'maybe'"),
        ("model.size=100", "multiple of 32"),
        ("data.val_share=20", "data.val_share is 20"),
        ("data.weights=[1,2]", "needs 1 number"),
        ("augmentation.wide_share=0.9", "add up to 1"),
        ("trainer.precision=fp16", "16-mixed"),
        ("seed=-1", "seed is -1"),
        ("trainer.strategy=fastest", "fastest"),
        ("+trainer.accumulate_grad_batches=x", "accumulate_grad_batches"),
        ("model=custom", "_target_"),
        ("hydra/launcher=joblib", "--multirun"),
    ],
)
def test_a_bad_override_is_refused_before_any_work(override, words, drawn, tmp_path, capsys):
    assert run("train", drawn, "--out", tmp_path, override) == 2
    assert words in capsys.readouterr().err
    assert not (tmp_path / "run.json").exists()


def test_words_for_false_switch_a_block_off():
    assert compose_config(["model.burger=off"]).model.burger is False


def test_a_gpu_that_cannot_compute_is_passed_over_or_refused(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("no kernel image")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", fail)
    assert machine.usable_accelerator("auto") == "cpu"
    with pytest.raises(LesionsegError, match="no kernel image"):
        machine.usable_accelerator("gpu")


def test_only_the_first_node_writes(monkeypatch):
    assert machine.is_first_process()
    monkeypatch.setenv("NODE_RANK", "1")
    assert not machine.is_first_process()


def test_spawned_workers_share_the_pictures_and_give_the_same_samples():
    samples = samples_of(compose_config([]))
    first = samples[0, 5]
    copy = pickle.loads(ForkingPickler.dumps(samples))
    assert copy.cases.pixels.is_shared()
    assert all(map(torch.equal, copy[0, 5], first))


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


def test_a_clean_sample_keeps_its_colours():
    def samples(share):
        config = compose_config([f"augmentation.clean_share={share}"])
        means = [samples_of(config)[0, seed].images.float().mean((1, 2)) for seed in range(40)]
        return torch.stack(means).std(0).max()

    assert samples(1) < 8 < 20 < samples(0)
