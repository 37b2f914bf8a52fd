import pytest
import segmentation_models_pytorch as smp
import torch
from torch.nn import functional as F

from lesionseg import LesionsegError
from lesionseg.nets.perceptron import Perceptron
from lesionseg.nets.rmmlp import RMMLP
from lesionseg.nets.rmmlp.burger import low_rank
from lesionseg.nets.rmmlp.mlp_mixer import MLPMixer
from lesionseg.nets.rmmlp.rolling_mlp import roll


def test_rolling_equals_padding_then_rolling_each_piece():
    tokens = torch.rand(1, 4, 5, 6)
    pieces = F.pad(tokens, (0, 0, 1, 1, 1, 1)).chunk(3, dim=3)
    rolled = [piece.roll((i - 1, i - 1), (1, 2)) for i, piece in enumerate(pieces)]
    assert torch.equal(roll(tokens, 3), torch.cat(rolled, dim=3))


def test_the_burger_recovers_a_low_rank_matrix():
    torch.manual_seed(0)
    x = torch.rand(1, 50, 2) @ torch.rand(1, 2, 8)
    rebuilt = low_rank(x, torch.rand(1, 8, 3), updates=200)
    assert (rebuilt - x).abs().mean() < 0.02 * x.mean()
    assert torch.linalg.matrix_rank(rebuilt[0], rtol=1e-4) <= 3


def test_the_static_mixer_takes_dmmlps_place_and_mixes_across_the_map():
    block = RMMLP(64, False, "resnet18", static_mixer=True).dmmlp
    assert isinstance(block, MLPMixer)
    x = torch.randn(1, 128, 2, 2, requires_grad=True)
    block(x)[0, 0, 0, 0].backward()
    assert x.grad[0, :, 1, 1].abs().sum() > 0


def test_the_perceptron_sees_one_pixel_at_a_time():
    planes = torch.randn(1, 6, 64, 64, requires_grad=True)
    Perceptron(64, False).predict(planes).logits[0, 0, 5, 7].backward()
    assert planes.grad[0].any(0).nonzero().tolist() == [[5, 7]]


def test_the_box_plane_starts_without_effect():
    network = RMMLP(64, False, "resnet18").eval()
    images, hints = torch.randint(256, (1, 3, 64, 64)), torch.ones(1, 3, 64, 64)
    assert torch.equal(network(images, hints).logits, network(images, 0 * hints).logits)


def test_missing_pretrained_weights_stop_with_the_way_out(monkeypatch):
    build = smp.encoders.get_encoder

    def offline(name, weights):
        if weights:
            raise ConnectionError("no route")
        return build(name)

    monkeypatch.setattr(smp.encoders, "get_encoder", offline)
    with pytest.raises(LesionsegError, match=r"no route.*model\.pretrained=false"):
        RMMLP(64, True, "resnet18")
