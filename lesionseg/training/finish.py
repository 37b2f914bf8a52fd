"""After the last epoch: weights, plots, and the calibrated ONNX model."""

import logging
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch

from lesionseg.datasets.cache import Reduced
from lesionseg.datasets.checks import read_case
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import count_pixels
from lesionseg.geometry import to_photo_size
from lesionseg.images.photos import FULL_SIZE, VIEW_SIDE
from lesionseg.inference.model_file import MODEL_FILE, WEIGHTS_FILE, ModelInfo, Thresholds
from lesionseg.inference.segmenter import Segmenter
from lesionseg.inference.status import Evidence, judge
from lesionseg.nets.store import load_network, save_network
from lesionseg.parallel import map_on_cores
from lesionseg.training.calibrate import FEWEST_CASES, fit_thresholds, inherit_thresholds
from lesionseg.training.config import model_settings
from lesionseg.training.export import save_model, to_onnx
from lesionseg.training.module import Training
from lesionseg.training.novelty import Novelty, fit_novelty
from lesionseg.training.parents import Parent
from lesionseg.training.plots import write_curves, write_samples
from lesionseg.training.quantise import quantise_encoder
from lesionseg.training.samples import AugmentedSamples

log = logging.getLogger(__name__)

QUANTISATION_BUDGET = 0.001
"""The most validation Dice that INT8 and reduced decoding together may cost."""
TRIAL_STEPS = 20
"""A run this short only tries out the pipeline, so it is exported whatever it predicts."""


def finish(
    training: Training, names: list[str], start: Parent | None, parents: Sequence[Parent], out: Path
) -> None:
    """`parents` are all the models that the run has learnt from, `start` among them."""
    config, data = training.config, training.data
    log.info("Exporting the model.")
    write_curves(training.history, out)
    save_network(training.average, model_settings(config), out / WEIGHTS_FILE)
    # Exported from the file, so that the two files of a model hold the very same weights.
    network, _ = load_network(out / WEIGHTS_FILE)

    enough = sum(bool(case.coverage.any()) for case in data.val) >= FEWEST_CASES
    novelty = _novelty_of(start) if start and not enough else fit_novelty(network, data.train)
    seen = {mark for case in data.train + data.val for mark in case.fingerprints}
    seen.update(*(parent.info.seen for parent in parents))
    thresholds = inherit_thresholds(start.info.thresholds) if start else Thresholds()
    info = ModelInfo(config.model.name, network.size, names, sorted(seen), thresholds)
    if not enough:
        source = "the starting model's" if start else "the defaults"
        log.info("Under %d validation lesions: the thresholds are %s.", FEWEST_CASES, source)

    bare = config.augmentation.bare_share > 0 or not all(c.coverage.any() for c in data.train)
    fit = partial(fit_thresholds, knows_bare_skin=bare) if enough else lambda _: thresholds
    model = _validate(to_onnx(network, novelty), info, data.val, fit, FULL_SIZE)
    if any(case.coverage.any() for case in data.val) and max(e.peak for e in model.evidence) < 0:
        problem = "The model outlines nothing on any validation photo"
        if training.global_step > TRIAL_STEPS:
            raise LesionsegError(f"{problem}. Check the masks, or change optimiser.algorithm.lr.")
        log.warning("%s: %d steps are too few to learn from.", problem, training.global_step)
    # A few cases cannot show a loss as small as the budget, so such a model stays in float.
    if config.quantise and enough and hasattr(network, "encoder"):
        samples = AugmentedSamples(data.train, network.size, config.augmentation)
        ranging = (samples[i * len(data.train) // 64, i] for i in range(64))
        graph = quantise_encoder(model.graph, ranging)
        small = _validate(graph, replace(info, precision="int8"), data.val, fit, VIEW_SIDE)
        log.info("Validation Dice is %.4f in float32 and %.4f in INT8.", model.dice, small.dice)
        if model.dice - small.dice <= QUANTISATION_BUDGET:
            model = small

    write_samples(data.val, model.evidence, out / "samples.png")
    save_model(model.graph, model.info, out / MODEL_FILE)
    log.info(
        "Per-image Dice on %d validation cases: %.4f (%s).",
        *(len(data.val), model.dice, model.info.precision),
    )


class _Validated(NamedTuple):
    graph: onnx.ModelProto
    info: ModelInfo
    evidence: Sequence[Evidence]
    dice: float


def _validate(
    graph: onnx.ModelProto,
    info: ModelInfo,
    cases: Sequence[Reduced],
    fit: Callable[[list[Evidence]], Thresholds],
    side: int,
) -> _Validated:
    """Score at native size with the `Segmenter` that users run, after fitting its thresholds."""
    with tempfile.TemporaryDirectory() as scratch:
        save_model(graph, info, Path(scratch, MODEL_FILE))
        segmenter = Segmenter(scratch, threads=1)

    def examine(case: Reduced) -> tuple[Evidence, float, bool]:
        photo, reference = read_case(case.case, side)
        evidence = segmenter.examine(photo)
        mask = to_photo_size(evidence.logits, photo.size)
        return evidence, count_pixels(mask, reference).dice, not reference.any()

    evidence, dices, bare = zip(*map_on_cores(examine, cases), strict=True)
    lesions = [e for e, is_bare in zip(evidence, bare, strict=True) if not is_bare]
    info = replace(info, thresholds=fit(lesions))
    # An empty mask scores 1 on bare skin, and 0 on a lesion.
    empty = [judge(e, info.thresholds)[0] == "no_lesion" for e in evidence]
    return _Validated(graph, info, evidence, float(np.where(empty, bare, dices).mean()))


def _novelty_of(parent: Parent) -> Novelty:
    """An inherited novelty threshold means something only with the distance it was fitted to."""
    stored = {tensor.name: tensor for tensor in onnx.load(parent.path).graph.initializer}
    arrays = (onnx.numpy_helper.to_array(stored[f"novelty.{n}"]) for n in ("centre", "whitening"))
    return Novelty(*map(torch.tensor, arrays))
