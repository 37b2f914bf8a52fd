"""Encoders from segmentation-models-pytorch and timm, with their pretrained weights."""

import logging
from collections.abc import Callable

from lesionseg.errors import LesionsegError


def with_weights[Built](
    build: Callable[[bool | str | None], Built], encoder: str, pretrained: bool
) -> Built:
    """Call `build` with smp's word for the encoder's weights, and explain a failed download."""
    # Built bare first, so that a mistyped name is not reported as a failed download.
    bare = build(None)
    if not pretrained:
        return bare
    # timm reports the classifier's weights, which an encoder has no place for.
    logging.getLogger("timm.models._builder").setLevel(logging.ERROR)
    try:
        return build(True if encoder.startswith("tu-") else "imagenet")
    except Exception as error:  # The hub clients share no narrower exception.
        raise LesionsegError(
            f"The pretrained weights of {encoder} could not be fetched ({error}). Connect to "
            "huggingface.co once, start from a trained model with --from builtin, or train from "
            "scratch with model.pretrained=false."
        ) from error
