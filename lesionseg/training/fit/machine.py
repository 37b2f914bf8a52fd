"""Choosing what is fastest on this machine."""

import ctypes
import logging
import multiprocessing
import os
import platform

import cv2
import torch

from lesionseg.errors import LesionsegError
from lesionseg.parallel import usable_cores

log = logging.getLogger(__name__)


def usable_accelerator(asked: str) -> str:
    """A card may be counted and yet be too old, too new or too full to compute on."""
    if asked not in ("auto", "gpu", "cuda"):
        return asked
    if asked != "cuda" and torch.backends.mps.is_available():
        return "mps"
    fault = "PyTorch finds none. On Windows, PyPI's torch has no CUDA: get it from pytorch.org"
    if torch.cuda.device_count():
        try:
            torch.ones(1, device="cuda").add(1).item()
            return "cuda"
        except (RuntimeError, AssertionError) as error:
            fault = str(error).partition("\n")[0]
            log.warning("The GPU cannot be used: %s", fault)
    if asked != "auto":
        raise LesionsegError(
            f"trainer.accelerator is {asked}, but there is no usable GPU ({fault})."
        )
    return "cpu"


def is_first_process() -> bool:
    """Of all devices on all nodes. Until training starts, Lightning overlooks NODE_RANK."""
    ranks = (
        "RANK",
        "LOCAL_RANK",
        "NODE_RANK",
        "GROUP_RANK",
        "SLURM_PROCID",
        "OMPI_COMM_WORLD_RANK",
    )
    return all(os.environ.get(rank, "0") == "0" for rank in ranks)


def fastest_precision(accelerator: str) -> str:
    if accelerator == "mps":
        return "32-true"
    if accelerator == "cuda":
        return "bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed"
    # Without instructions for it, bfloat16 is emulated and slower than float32.
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def loader_workers(setting: int | str, device: torch.device) -> int:
    if setting != "auto":
        return int(setting)
    # On a CPU, workers take their cores from the network, so they pay only where there are many.
    return usable_cores() // 8 if device.type == "cpu" else min(usable_cores() - 1, 12)


def tune_process() -> None:
    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
    cv2.setNumThreads(0)  # Its threads would only fight torch's over such small pictures.
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        # A job of joblib's inherits this way of starting processes, which torch's loaders lack.
        multiprocessing.set_start_method(None, force=True)
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is mapped afresh, and a third of a CPU step is page faults.
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 2**30)
        libc.mallopt(trim_threshold, 2**31 - 1)
