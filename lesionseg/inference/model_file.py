"""A model is one ONNX file that describes itself."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import onnxruntime

from lesionseg import __version__
from lesionseg.errors import LesionsegError, check_format
from lesionseg.geometry import Array, Image, Logits

MODEL_VERSION = 2
MODEL_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
METADATA_KEY = "lesionseg"
BUILTIN = "builtin"


@dataclass(frozen=True)
class Thresholds:
    """Where a result stops being `ok`. The defaults serve a model with too few validation cases."""

    review_confidence: float = 0.78
    """A confidence this low is probably a poor outline."""
    review_novelty: float = 3.0
    """A picture farther than this from the training photos is unfamiliar."""
    no_lesion_peak: float = -2.0
    """With no logit this high, the picture is bare skin."""
    confidence_weights: Sequence[float] = (-0.2, 3.0)
    """Of the logistic regression from an outline's `Signs` to its IoU. Missing ones are 0."""

    def confidence(self, signs: Sequence[float]) -> float:
        terms = zip(self.confidence_weights, signs, strict=False)
        return 1 / (1 + math.exp(-sum(weight * sign for weight, sign in terms)))


@dataclass(frozen=True)
class ModelInfo:
    network: str
    size: int
    data: list[str]
    """The names of the sets that it was trained on."""
    seen: list[str] = field(default_factory=list, repr=False)
    """Fingerprints of the cases that it, its starting model or its teachers have seen."""
    thresholds: Thresholds = field(default_factory=Thresholds)
    precision: str = "float32"
    lesionseg_version: str = __version__

    def to_json(self) -> str:
        return json.dumps({"format_version": MODEL_VERSION, **asdict(self)})


def find_model(model: str | Path) -> Path:
    """`model` is `builtin`, a run folder or an ONNX file."""
    path = Path(__file__).parents[1] / BUILTIN if model == BUILTIN else Path(model)
    if path.is_dir():
        path /= MODEL_FILE
    if not path.is_file():
        raise LesionsegError(
            f"There is no model at {path}. Give a finished run's folder, its {MODEL_FILE}, or "
            f"'{BUILTIN}'."
        )
    return path


class Model:
    """An opened model file."""

    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Errors are raised. They need not be printed as well.
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            described = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
            check_format(version := described.pop("format_version"), MODEL_VERSION, path)
            thresholds = Thresholds(**described.pop("thresholds"))
            self.info = ModelInfo(
                **described, thresholds=_from_version_1(thresholds) if version == 1 else thresholds
            )
        except LesionsegError:
            raise
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            raise LesionsegError(
                f"{path} is damaged, or is not a lesionseg model. Copy it again from its run."
            ) from error
        self._planes = self._session.get_inputs()[1].shape[1]  # Version 1 takes the box alone.

    def run(self, image: Image, hints: Array) -> tuple[Logits, float]:
        """The logits and the novelty of one square picture."""
        inputs = {"images": image.transpose(2, 0, 1)[None], "hints": hints[None, : self._planes]}
        logits, novelty = self._session.run(None, inputs)
        return logits[0, 0], float(novelty[0])


def _from_version_1(stored: Thresholds) -> Thresholds:
    """Its confidence was the plain sharpness, and its `no_lesion` threshold lost faint lesions."""
    return Thresholds(
        review_confidence=stored.confidence([1, stored.review_confidence]),
        review_novelty=stored.review_novelty,
        no_lesion_peak=min(stored.no_lesion_peak, Thresholds.no_lesion_peak),
    )
