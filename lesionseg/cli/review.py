"""lesionseg review"""

import secrets
import socket
import threading
import webbrowser
from argparse import Namespace
from contextlib import closing

import uvicorn

from lesionseg.cli.predict import print_tally
from lesionseg.errors import LesionsegError
from lesionseg.inference.model_file import BUILTIN
from lesionseg.outputs.folder import OutputFolder
from lesionseg.outputs.predict import Options, predict
from lesionseg.record import DEFAULT_FOLDER, find_results
from lesionseg.review.desk import Desk
from lesionseg.review.opening import find_photos, find_segmenter
from lesionseg.review.server import create_app


def run(arguments: Namespace) -> int:
    if not 0 <= arguments.port < 2**16:
        raise LesionsegError(f"--port must be from 0 to 65535, not {arguments.port}.")
    results = find_results(arguments.out or arguments.folder)
    # The table is written last, so without it an earlier outlining of these photos was cut short.
    if results is None or (results != arguments.folder and not (results / "results.csv").exists()):
        results = results or arguments.out or arguments.folder / DEFAULT_FOLDER
        print(f"Outlining the photos into {results}", flush=True)
        print_tally(predict([arguments.folder], results, arguments.model or BUILTIN, Options()))
    with closing(OutputFolder(results)) as folder:
        find_photos(folder, arguments.photos)
        desk, token = (
            Desk(folder, find_segmenter(folder, arguments.model)),
            secrets.token_urlsafe(24),
        )
        with socket.create_server(("127.0.0.1", arguments.port)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
            print(f"Review at {address}\nEach change is saved at once. Ctrl+C stops.", flush=True)
            if not arguments.no_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            config = uvicorn.Config(create_app(desk, token), log_level="warning", ws="none")
            try:
                uvicorn.Server(config).run([listener])
            except KeyboardInterrupt:
                print("Stopped.")
    return 0
