"""Opening an ONNX file. This imports little, so that a command can start on it at once."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from onnxruntime import InferenceSession, SessionOptions

from lesionseg.errors import LesionsegError

_under_way: dict[tuple[Path, int], Future[InferenceSession]] = {}


def open_ahead(paths: Iterable[Path], threads: int) -> None:
    """Have another core open them, while this one imports what will ask for them."""
    pool = ThreadPoolExecutor(1)
    _under_way.update({(path, threads): pool.submit(_open, path, threads) for path in paths})
    pool.shutdown(wait=False)


def open_session(path: Path, threads: int) -> InferenceSession:
    ahead = _under_way.pop((path, threads), None)
    return ahead.result() if ahead else _open(path, threads)


def _open(path: Path, threads: int) -> InferenceSession:
    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Errors are raised. They need not be printed as well.
    try:
        return InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise LesionsegError(
            f"{path} is damaged, or is not an ONNX model. Copy it again from its run."
        ) from error
