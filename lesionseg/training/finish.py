"""After the last epoch: weights, plots, and the calibrated ONNX model."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch

from lesionseg.datasets.cache import Reduced
from lesionseg.datasets.checks import read_case
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import count_pixels
from lesionseg.geometry import to_photo_size
from lesionseg.inference.model_file import MODEL_FILE, WEIGHTS_FILE, ModelInfo, Thresholds
from lesionseg.inference.segmenter import Segmenter
from lesionseg.inference.status import Evidence
from lesionseg.nets.store import load_network, save_network
from lesionseg.parallel import map_on_cores
from lesionseg.training.calibrate import FEWEST_CASES, fit_thresholds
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
"""The most validation Dice that INT8 may cost."""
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

    has_lesion = [bool(case.coverage.any()) for case in data.val]
    enough = sum(has_lesion) >= FEWEST_CASES
    novelty = _novelty_of(start) if start and not enough else fit_novelty(network, data.train)
    seen = {mark for case in data.train + data.val for mark in case.fingerprints}
    seen.update(*(parent.info.seen for parent in parents))
    info = ModelInfo(config.model.name, network.size, names, sorted(seen))

    graph = to_onnx(network, novelty)
    dice, evidence = _validate(graph, info, data.val)
    if any(has_lesion) and max(e.peak for e in evidence) < 0:
        problem = "The model outlines nothing on any validation photo"
        if training.global_step > TRIAL_STEPS:
            raise LesionsegError(f"{problem}. Check the masks, or change optimiser.algorithm.lr.")
        log.warning("%s: %d steps are too few to learn from.", problem, training.global_step)
    # A few cases cannot show a loss as small as the budget, so such a model stays in float.
    if config.quantise and enough and hasattr(network, "encoder"):
        samples = AugmentedSamples(data.train, network.size, config.augmentation)
        small = quantise_encoder(graph, (samples[i * len(data.train) // 64, i] for i in range(64)))
        small_dice, small_evidence = _validate(small, info, data.val)
        log.info("Validation Dice is %.4f in float32 and %.4f in INT8.", dice, small_dice)
        if dice - small_dice <= QUANTISATION_BUDGET:
            graph, dice, evidence = small, small_dice, small_evidence
            info = replace(info, precision="int8")

    if enough:
        thresholds = fit_thresholds(
            [e for e, real in zip(evidence, has_lesion, strict=True) if real]
        )
    else:
        thresholds = start.info.thresholds if start else Thresholds()
        source = "the starting model's" if start else "the defaults"
        log.info("Under %d validation lesions: the thresholds are %s.", FEWEST_CASES, source)
    write_samples(data.val, evidence, out / "samples.png")
    save_model(graph, replace(info, thresholds=thresholds), out / MODEL_FILE)
    log.info(
        "Per-image Dice on %d validation cases: %.4f (%s).", len(data.val), dice, info.precision
    )


def _validate(
    graph: onnx.ModelProto, info: ModelInfo, cases: Sequence[Reduced]
) -> tuple[float, list[Evidence]]:
    """The mean Dice at native size, through the `Segmenter` that users run."""
    with tempfile.TemporaryDirectory() as scratch:
        save_model(graph, info, Path(scratch, MODEL_FILE))
        segmenter = Segmenter(scratch, threads=1)

    def score(case: Reduced) -> tuple[float, Evidence]:
        photo, reference = read_case(case.case)
        evidence = segmenter.examine(photo)
        mask = to_photo_size(evidence.logits, photo.size) & (evidence.peak > 0)
        return count_pixels(mask, reference).dice, evidence

    dices, evidence = zip(*map_on_cores(score, cases), strict=True)
    return float(np.mean(dices)), list(evidence)


def _novelty_of(parent: Parent) -> Novelty:
    """An inherited novelty threshold means something only with the distance it was fitted to."""
    stored = {tensor.name: tensor for tensor in onnx.load(parent.path).graph.initializer}
    arrays = (onnx.numpy_helper.to_array(stored[f"novelty.{n}"]) for n in ("centre", "whitening"))
    return Novelty(*map(torch.tensor, arrays))
