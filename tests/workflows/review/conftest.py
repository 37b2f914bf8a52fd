import re
import subprocess

import pytest
from helpers import command


@pytest.fixture
def serve():
    """Start `lesionseg review`, and return its process and address."""
    processes = []

    def start(*words):
        process = subprocess.Popen(
            command("review", *words, "--no-browser"), stdout=subprocess.PIPE
        )
        processes.append(process)
        found = (re.search(r"http://\S+", line.decode()) for line in process.stdout)
        return process, next(filter(None, found))[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
