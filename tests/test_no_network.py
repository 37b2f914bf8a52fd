"""Traced below Python, where native telemetry would show, in a namespace with only loopback."""

import re
import subprocess
import sys

import pytest
from helpers import QUICK, command, program

REVIEW = """
import _thread, sys, threading, urllib.request, webbrowser
from lesionseg.cli.main import main
def visit(address):
    urllib.request.urlopen(address + "cases").read()
    _thread.interrupt_main()
webbrowser.open = visit
sys.exit(main(["review", sys.argv[1]]))
"""
# `ip link set lo up`, without needing that program.
LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))
os.execv(sys.argv[1], sys.argv[1:])
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's namespaces")


def destinations(words, tmp_path):
    """Every internet address that the command tries to reach, name servers included."""
    isolated = [program("unshare"), "--map-root-user", "--net", sys.executable, "-c", LOOPBACK_UP]
    trace = [program("strace"), "-f", "--seccomp-bpf", "-e", "connect,sendto,sendmsg,sendmmsg"]
    subprocess.run([*isolated, *trace, "-o", tmp_path / "trace", *words], check=True, timeout=600)
    return re.findall(r'sin6?_port=htons\((\d+)\).*?"(.+?)"', (tmp_path / "trace").read_text())


def test_predict_evaluate_and_train_contact_nobody(drawn, tmp_path):
    for words in (
        ["predict", drawn / "test", "--pdf", "--dicom"],
        ["evaluate", drawn],
        ["train", drawn, *QUICK],
    ):
        assert destinations(command(*words, "--out", tmp_path / words[0]), tmp_path) == []


def test_review_is_only_contacted(photos, tmp_path):
    # The one connection is the visitor's, which also shows that the trace sees connections.
    ((_, address),) = destinations([sys.executable, "-c", REVIEW, photos], tmp_path)
    assert address == "127.0.0.1"
