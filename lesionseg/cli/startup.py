"""Getting a command under way quickly, in a process that runs nothing else."""

import atexit
import gc
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from lesionseg.errors import LesionsegError


@contextmanager
def quick_start(arguments: Namespace) -> Iterator[None]:
    """Import the command inside this block."""
    gc.disable()  # Imports make many objects and no garbage.
    if arguments.command in ("train", "demo"):
        atexit.register(gc.unfreeze)  # Or torch's triton lists its objects as leaked.
    else:
        atexit.register(gc.freeze)
        # Each core has a photo of its own, so a library's own threads would only spin.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments.command == "predict":
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
        _open_models(arguments.model)
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _open_models(models: list[str]) -> None:
    from lesionseg.inference.model_file import BUILTIN, find_models
    from lesionseg.inference.sessions import open_ahead

    with suppress(LesionsegError):  # The command says so in its turn.
        open_ahead([path.absolute() for m in models or [BUILTIN] for path in find_models(m)], 1)
