"""Outline skin lesions in photos. For research use: it never states a diagnosis."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lesionseg.errors import LesionsegError
    from lesionseg.inference.result import Lesion, Result
    from lesionseg.inference.segmenter import Segmenter
    from lesionseg.states import Status

__all__ = ["Lesion", "LesionsegError", "Result", "Segmenter", "Status"]
_HOMES = ("errors", "states", "inference.result", "inference.segmenter")
__version__ = "0.1.0"

# These libraries contact their makers unless told not to before they load. Here is the only place
# that runs before every import of them, in loader processes too.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `lesionseg --help` does not wait for NumPy and ONNX Runtime.
    if name not in __all__:
        raise AttributeError(f"module 'lesionseg' has no attribute '{name}'")
    homes = (importlib.import_module(f"lesionseg.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
