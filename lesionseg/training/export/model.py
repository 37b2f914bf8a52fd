"""After the last epoch: weights, plots, and the calibrated ONNX model."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch

from lesionseg.datasets.cache import CachedCase
from lesionseg.datasets.checks import read_case
from lesionseg.datasets.signatures import from_text, to_text
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metrics import count_pixels
from lesionseg.evaluation.simulated import simulated_prompt
from lesionseg.geometry import Mask
from lesionseg.images.photos import FULL_SIZE, VIEW_SIDE, Photo
from lesionseg.inference.model_file import MODEL_FILE, WEIGHTS_FILE, ModelInfo, Thresholds
from lesionseg.inference.segmenter import Segmenter
from lesionseg.nets.store import load_network, save_network
from lesionseg.parallel import map_on_cores
from lesionseg.prompt import Prompt
from lesionseg.training.config import model_settings
from lesionseg.training.data import TrainingData
from lesionseg.training.export.calibrate import FEWEST_CASES, Trial, fit_thresholds
from lesionseg.training.export.graph import save_model, to_onnx
from lesionseg.training.export.novelty import Novelty, fit_novelty
from lesionseg.training.export.plots import write_curves, write_samples
from lesionseg.training.export.quantise import gains_from_int8, quantise_encoder
from lesionseg.training.fit.module import Training
from lesionseg.training.fit.samples import AugmentedSamples

log = logging.getLogger(__name__)

QUANTISATION_BUDGET = 0.001
"""The most validation Dice that INT8 and reduced decoding together may cost."""
TRIAL_STEPS = 20
"""A run this short only tries out the pipeline, so it is exported whatever it predicts."""
PROMPTED_TRIALS = 300
"""About so many validation lesions are also outlined from a box, and as many from a click."""


def export_model(
    training: Training,
    data: TrainingData,
    start: Segmenter | None,
    teachers: Sequence[Segmenter],
    out: Path,
) -> None:
    config = training.config
    log.info("Exporting the model.")
    write_curves(training.history, out)
    save_network(training.network, model_settings(config), out / WEIGHTS_FILE)
    # Exported from the file, so that the two files of a model hold the very same weights.
    network = load_network(out / WEIGHTS_FILE, model_settings(config))

    lesions = [case for case in data.val if case.coverage.any()]
    enough = len(lesions) >= FEWEST_CASES
    novelty = _novelty_of(start) if start and not enough else fit_novelty(network, data.train)
    seen = {mark for case in data.train + data.val for mark in case.fingerprints}
    seen.update(*(model.info.seen for model in (start, *teachers) if model))
    thresholds = start.info.thresholds if start else Thresholds()
    info = ModelInfo(config.model.name, network.size, data.names, sorted(seen), thresholds)
    signatures = [case.signature for case in data.train + data.val]
    signatures += [s for m in (start, *teachers) if m for s in from_text(m.info.signatures)]
    info = replace(info, signatures=to_text(signatures))

    graph = to_onnx(network, novelty, config.get("tighten", 0.0))
    model = _validate(graph, info, data.val, FULL_SIZE)
    if lesions and max(trial.peak for trial in model.trials) < 0:
        problem = "The model outlines nothing on any validation photo"
        if training.global_step > TRIAL_STEPS:
            raise LesionsegError(f"{problem}. Check the masks, or change optimiser.algorithm.lr.")
        log.warning("%s: %d steps are too few to learn from.", problem, training.global_step)
    # A few cases cannot show a loss as small as the budget, so such a model stays in float.
    if config.quantise and enough and gains_from_int8(model.graph):
        samples = AugmentedSamples(data.train, data.weights, network.size, config.augmentation)
        ranging = (samples[i * len(data.train) // 64, i] for i in range(64))
        graph = quantise_encoder(model.graph, ranging)
        small = _validate(graph, replace(info, precision="int8"), data.val, VIEW_SIDE)
        log.info("Validation Dice is %.4f in float32 and %.4f in INT8.", model.dice, small.dice)
        if model.dice - small.dice <= QUANTISATION_BUDGET:
            model = small

    if enough:
        trials = model.trials + _prompted_trials(model.segmenter, lesions)
        thresholds = fit_thresholds(trials, thresholds)
    else:
        source = "the starting model's" if start else "the defaults"
        log.info("Under %d validation lesions: the thresholds are %s.", FEWEST_CASES, source)
    info = replace(model.segmenter.info, thresholds=thresholds)
    write_samples(data.val, model.dices, model.segmenter, out / "samples.png")
    save_model(model.graph, info, out / MODEL_FILE)
    log.info(
        "Per-image Dice on %d validation cases: %.4f (%s).",
        *(len(data.val), model.dice, info.precision),
    )


class _Validated(NamedTuple):
    graph: onnx.ModelProto
    segmenter: Segmenter
    trials: list[Trial]
    """Of the cases that hold a lesion."""
    dices: Sequence[float]

    @property
    def dice(self) -> float:
        return float(np.mean(self.dices))


def _validate(
    graph: onnx.ModelProto, info: ModelInfo, cases: Sequence[CachedCase], side: int
) -> _Validated:
    """Score at native size with the `Segmenter` that users run."""
    with tempfile.TemporaryDirectory() as scratch:
        save_model(graph, info, Path(scratch, MODEL_FILE))
        segmenter = Segmenter(scratch, threads=1)
    tried = list(map_on_cores(lambda c: _try(segmenter, *read_case(c.case, side), Prompt()), cases))
    trials = [t for (t, _), case in zip(tried, cases, strict=True) if case.coverage.any()]
    return _Validated(graph, segmenter, trials, [dice for _, dice in tried])


def _prompted_trials(segmenter: Segmenter, cases: Sequence[CachedCase]) -> list[Trial]:
    def both(case: CachedCase) -> list[Trial]:
        photo, reference = read_case(case.case)
        prompts = (
            simulated_prompt(segmenter, photo, reference, case.case.id, box_error, clicks)
            for box_error, clicks in ((0.05, 0), (None, 1))
        )
        return [_try(segmenter, photo, reference, prompt)[0] for prompt in prompts]

    some = cases[:: max(len(cases) // PROMPTED_TRIALS, 1)]
    return [trial for pair in map_on_cores(both, some) for trial in pair]


def _try(
    segmenter: Segmenter, photo: Photo, reference: Mask, prompt: Prompt
) -> tuple[Trial, float]:
    evidence = segmenter.examine(photo, prompt)
    counts = count_pixels(evidence.judged(segmenter.info.thresholds).mask, reference)
    return Trial(evidence.signs[0], counts.iou, evidence.peak, evidence.novelties[0]), counts.dice


def _novelty_of(model: Segmenter) -> Novelty:
    """An inherited novelty threshold means something only with the distance it was fitted to."""
    stored = {tensor.name: tensor for tensor in onnx.load(model.path).graph.initializer}
    arrays = (onnx.numpy_helper.to_array(stored[f"novelty.{n}"]) for n in ("centre", "whitening"))
    return Novelty(*map(torch.tensor, arrays))
