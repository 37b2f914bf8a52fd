"""Choosing what is fastest on this machine."""

import ctypes
import platform

import cv2
import torch

from lesionseg.parallel import usable_cores


def fastest_precision(accelerator: str) -> str:
    if accelerator != "cpu" and torch.cuda.is_available():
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
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is mapped afresh, and a third of a CPU step is page faults.
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 2**30)
        libc.mallopt(trim_threshold, 2**31 - 1)
