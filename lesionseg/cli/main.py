"""The entry point: run one command, and turn its outcome into an exit status."""

import importlib
import io
import logging
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext

from lesionseg.cli.parser import build_parser
from lesionseg.cli.startup import quick_start
from lesionseg.errors import LesionsegError, missing_extra


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    # Overrides may follow the options, where argparse no longer looks for positional words.
    if arguments.command == "train" and not any(word.startswith("-") for word in rest):
        arguments.words += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    if "images" in arguments and bool(arguments.images) != bool(arguments.masks):
        parser.error("--images and --masks go together")

    logger = logging.getLogger("lesionseg")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)
    # A closed terminal ends the work as Ctrl+C does, with the tables brought up to date.
    for name in ("SIGHUP", "SIGBREAK", "SIGTERM"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    warnings.filterwarnings("ignore", "Image size")  # Pillow's limit is below ours.
    for stream in (sys.stdout, sys.stderr):  # A console's code page may lack a name's letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Each command imports only what it needs: predict never loads torch.
        with quick_start(arguments) if argv is None else nullcontext():
            command = importlib.import_module(f"lesionseg.cli.{arguments.command}")
        return command.run(arguments)
    except (LesionsegError, OSError) as error:
        print(f"lesionseg: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        if arguments.command not in ("train", "demo"):
            raise
        print(f"lesionseg: {missing_extra('Training', 'train', error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
