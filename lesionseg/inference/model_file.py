"""A model is one ONNX file that describes itself."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import onnxruntime

from lesionseg import __version__
from lesionseg.errors import LesionsegError, check_format

MODEL_VERSION = 1
MODEL_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
METADATA_KEY = "lesionseg"
BUILTIN = "builtin"


@dataclass(frozen=True)
class Thresholds:
    """Where a result stops being `ok`. The defaults serve a model with too few validation cases."""

    review_confidence: float = 0.5
    """A confidence this low is probably a poor outline."""
    review_novelty: float = 3.0
    """A picture farther than this from the training photos is unfamiliar."""
    no_lesion_peak: float = -2.0
    """With no logit this high, the picture is bare skin."""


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


def open_model(path: Path, threads: int) -> tuple[onnxruntime.InferenceSession, ModelInfo]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Errors are raised. They need not be printed as well.
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        described = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        check_format(described.pop("format_version"), MODEL_VERSION, path)
        described["thresholds"] = Thresholds(**described["thresholds"])
        return session, ModelInfo(**described)
    except LesionsegError:
        raise
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise LesionsegError(
            f"{path} is damaged, or is not a lesionseg model. Copy it again from its run folder."
        ) from error
