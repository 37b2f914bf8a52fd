"""Timing whole processes. Unix only, because of how peak memory is read."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import lesionseg

LESIONSEG = ("-m", "lesionseg")
ROUNDS = 7

# As pip does to whatever it installs, the baseline's libraries included.
compileall.compile_dir(Path(lesionseg.__file__).parent, quiet=1)


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def timed(*words, clear=None):
    """One run of `python WORDS`. The folder `clear` is removed first."""
    if clear:
        shutil.rmtree(clear, ignore_errors=True)
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"NO_ALBUMENTATIONS_UPDATE": "1"},
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{words} failed:\n{output}")
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Timing(time.perf_counter() - started, peak_mb, output)


def in_turn(*commands, clear=None):
    """The median run of each. They take turns, so that a machine's slow spell hits them all."""
    rounds = [[timed(*words, clear=clear) for words in commands] for _ in range(ROUNDS)]
    return [sorted(runs)[ROUNDS // 2] for runs in zip(*rounds, strict=True)]


def copies(files, count, folder):
    """Fill `folder` with `count` files, going round `files` as often as it takes."""
    files = sorted(files)
    Path(folder).mkdir(parents=True, exist_ok=True)
    for n in range(count):
        file = files[n % len(files)]
        shutil.copyfile(file, Path(folder, f"{n // len(files)}_{file.name}"))
    return folder


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))
