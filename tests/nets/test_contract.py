"""What every model in conf/model must do."""

from importlib.resources import files

import numpy as np
import onnxruntime
import pytest
import torch
from omegaconf import OmegaConf

from lesionseg.nets.store import build_network, load_network, save_network
from lesionseg.training.config import compose_config
from lesionseg.training.export.graph import to_onnx
from lesionseg.training.export.novelty import Novelty
from lesionseg.training.fit.loss import SegmentationLoss

MODELS = sorted(f"model={p.name[:-5]}" for p in (files("lesionseg.conf") / "model").iterdir())
MODELS.remove("model=custom")  # It has a test of its own, since it needs a module.
VARIANTS = [
    *(f"model.{block}=false" for block in ("meemlp", "dmmlp", "dsff", "burger", "detail")),
    "model=unet model.architecture=fpn model.encoder=resnet18",
]


@pytest.mark.parametrize("overrides", MODELS + VARIANTS)
def test_the_contract(overrides, tmp_path):
    config = compose_config([*overrides.split(), "model.size=64", "model.pretrained=false"])
    settings = OmegaConf.to_container(config.model)
    torch.manual_seed(0)
    network = build_network(settings)
    images = torch.randint(256, (2, 3, 64, 64), dtype=torch.uint8)
    hints, targets = torch.randn(2, 3, 64, 64).sign(), torch.rand(2, 1, 64, 64).round()

    prediction = network(images, hints)
    assert prediction.logits.shape == (2, 1, 64, 64)
    assert prediction.features.dim() == 2
    SegmentationLoss(0.5, 0.6, [0.2, 0.1, 0.1], 0.1, 0)(prediction, targets, targets).backward()
    for name, weight in network.named_parameters():
        assert weight.grad is not None, name
        assert weight.grad.isfinite().all(), name

    save_network(network, settings, tmp_path / "weights")
    loaded = load_network(tmp_path / "weights")
    with torch.no_grad():
        logits = loaded(images, hints).logits
        assert torch.equal(loaded(images, hints).logits, logits)
        assert (
            network.eval()(images, hints).logits - logits
        ).abs().max() < 0.02 * logits.abs().max()

    channels = prediction.features.shape[1]
    novelty = Novelty(torch.rand(channels), torch.rand(channels, 2))
    graph = to_onnx(loaded, novelty, tighten=0.5).SerializeToString()
    assert b"site-packages" not in graph
    inputs = {"images": images[1:].numpy(), "hints": hints[1:].numpy()}
    exported, _ = onnxruntime.InferenceSession(graph).run(None, inputs)
    np.testing.assert_allclose(exported, logits[1:] - 0.5, atol=1e-3)
