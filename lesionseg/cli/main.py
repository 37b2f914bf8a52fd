"""The entry point: run one command, and turn its outcome into an exit status."""

import importlib
import logging
import sys
from collections.abc import Sequence

from lesionseg.cli.parser import build_parser
from lesionseg.errors import LesionsegError


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    # Overrides may follow the options, where argparse no longer looks for positional words.
    if arguments.command == "train" and not any(word.startswith("-") for word in rest):
        arguments.words += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    logger = logging.getLogger("lesionseg")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO)
    try:
        # Each command imports only what it needs: predict never loads torch.
        return importlib.import_module(f"lesionseg.cli.{arguments.command}").run(arguments)
    except (LesionsegError, OSError) as error:
        print(f"lesionseg: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
