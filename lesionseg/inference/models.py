"""Running one model, several as an ensemble, or a plain ONNX file from elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import onnxruntime

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Image, Logits, resize
from lesionseg.inference.model_file import METADATA_KEY, ModelInfo, Thresholds, read_info
from lesionseg.inference.sessions import open_session

PLAIN_SIDE = 256
"""For a plain ONNX file that leaves its input's size open."""


class Normalisation(NamedTuple):
    """A plain ONNX file's input is (colour / 255 - mean) / std, in the order red, green, blue."""

    mean: Sequence[float]
    std: Sequence[float]


class Runner(Protocol):
    info: ModelInfo

    def run(self, image: Image, hints: Array) -> tuple[Logits, float]:
        """The logits and the novelty of one square picture of `info.size`."""


def open_models(paths: Sequence[Path], threads: int, normalisation: Normalisation | None) -> Runner:
    members = [_open(path, threads, normalisation) for path in paths]
    return members[0] if len(members) == 1 else Ensemble(members)


def _open(path: Path, threads: int, normalisation: Normalisation | None) -> Runner:
    session = open_session(path, threads)
    if described := session.get_modelmeta().custom_metadata_map.get(METADATA_KEY):
        return Model(session, read_info(described, path))
    if normalisation is None:
        raise LesionsegError(
            f"{path} is an ONNX model from elsewhere. Score it with evaluate, and say how its "
            "input is scaled with --normalise."
        )
    return PlainModel(session, normalisation, path)


class Model:
    def __init__(self, session: onnxruntime.InferenceSession, info: ModelInfo) -> None:
        self._session, self.info = session, info
        self._planes = session.get_inputs()[1].shape[1]  # Format version 1 takes the box alone.

    def run(self, image: Image, hints: Array) -> tuple[Logits, float]:
        inputs = {"images": image.transpose(2, 0, 1)[None], "hints": hints[None, : self._planes]}
        logits, novelty = self._session.run(None, inputs)
        return logits[0, 0], float(novelty[0])


class PlainModel:
    """From (1, 3, H, W) float32 to one map of logits or probabilities, or two with skin's first."""

    def __init__(
        self, session: onnxruntime.InferenceSession, normalisation: Normalisation, path: Path
    ) -> None:
        given, *more = session.get_inputs()
        if more or len(given.shape) != 4 or given.shape[1] != 3 or given.type != "tensor(float)":
            raise LesionsegError(
                f"{path} must take one (1, 3, H, W) float32 input, but takes {given.shape} "
                f"{given.type} and {len(more)} more."
            )
        height, width = (n if isinstance(n, int) else PLAIN_SIDE for n in given.shape[2:])
        self._session, self._input, self._size = session, given.name, (width, height)
        self._normalisation, self._path = normalisation, path
        self.info = ModelInfo("onnx", max(width, height), [])

    def run(self, image: Image, hints: Array) -> tuple[Logits, float]:
        mean, std = self._normalisation
        planes = ((resize(image, self._size) / 255 - mean) / std).astype(np.float32)
        maps = self._session.run(None, {self._input: planes.transpose(2, 0, 1)[None]})[0]
        maps = maps.reshape(-1, *maps.shape[-2:]).astype(np.float32)
        if len(maps) > 2:
            raise LesionsegError(f"{self._path} gives {len(maps)} classes, not one or two.")
        if maps.min() >= 0 and maps.max() <= 1:
            odds = maps[-1].clip(1e-6, 1 - 1e-6)
            logits = np.log(odds / (1 - odds))
        else:
            logits = maps[-1] - (maps[0] if len(maps) == 2 else 0)
        return resize(logits, image.shape[:2]), 1.0


class Ensemble:
    """The mean of its members' logits. Its confidence and thresholds are the means of theirs."""

    def __init__(self, members: list[Runner]) -> None:
        self._members = members
        infos = [member.info for member in members]
        each = [info.thresholds for info in infos]
        longest = max(len(t.confidence_weights) for t in each)
        weights = [
            np.pad(t.confidence_weights, (0, longest - len(t.confidence_weights))) for t in each
        ]
        thresholds = Thresholds(
            float(np.mean([t.review_confidence for t in each])),
            float(np.mean([t.review_novelty for t in each])),
            min(t.no_lesion_peak for t in each),
            np.mean(weights, axis=0).tolist(),
        )
        self.info = ModelInfo(
            "ensemble",
            max(info.size for info in infos),
            sorted({name for info in infos for name in info.data}),
            sorted({mark for info in infos for mark in info.seen}),
            thresholds,
            signatures=" ".join(info.signatures for info in infos),
        )

    def run(self, image: Image, hints: Array) -> tuple[Logits, float]:
        logits, novelties = [], []
        for member in self._members:
            size = (member.info.size,) * 2
            own, novelty = member.run(
                resize(image, size), np.stack([resize(h, size) for h in hints])
            )
            logits.append(resize(own, image.shape[:2]))
            novelties.append(novelty)
        return np.mean(logits, axis=0), float(np.mean(novelties))
