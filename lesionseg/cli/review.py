"""lesionseg review"""

import secrets
import signal
import socket
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from lesionseg.cli.predict import print_tally
from lesionseg.errors import LesionsegError
from lesionseg.results.folder import ResultsFolder
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.server import create_app
from lesionseg.workflows.review.starting import (
    choose_model,
    find_moved_photos,
    results_for,
    take_in,
)
from lesionseg.workflows.review.upkeep import Upkeep
from lesionseg.workflows.review.watching import Watcher


def run(arguments: Namespace) -> int:
    if not 0 <= arguments.port < 2**16:
        raise LesionsegError(f"--port must be from 0 to 65535, not {arguments.port}.")
    results, photos = results_for(arguments.folder, arguments.out)
    with ResultsFolder(results) as folder:
        if arguments.photos:
            find_moved_photos(folder, arguments.photos)
        segmenter, watcher = choose_model(folder, arguments.model), Watcher(folder)
        if (tally := take_in(watcher, segmenter, photos)).statuses:
            print_tally(tally)
        token = secrets.token_urlsafe(24)
        app = create_app(Editor(folder, segmenter), Upkeep(folder, segmenter, watcher), token)
        with socket.create_server(("127.0.0.1", arguments.port)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
            print(f"Review at {address}")
            print(
                f"Each change is saved at once, in {results.resolve()}. Ctrl+C stops.", flush=True
            )
            if not arguments.no_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            _serve(app, listener)
    return 0


def _serve(app: FastAPI, listener: socket.socket) -> None:
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    # uvicorn stops in good order at every signal but that of a closed terminal.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
    with suppress(KeyboardInterrupt):
        server.run([listener])
