"""How quickly the report and the review page respond, in Chromium.

python benchmarks/review_page.py PHOTO WORK
"""

import re
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from harness import LESIONSEG, copies, heading, row, timed
from PIL import Image
from playwright.sync_api import sync_playwright

photo, work = map(Path, sys.argv[1:3])
SETTLED = "body[aria-busy=false]"
# From the release of the pointer to the first frame after the outline has changed.
STOPWATCH = """
window.taken = new Promise((done) => addEventListener("pointerup", (event) =>
  new MutationObserver(() => requestAnimationFrame(() => done(performance.now() - event.timeStamp)))
    .observe(outline, { attributes: true, subtree: true }), { once: true, capture: true })); 0
"""


def results(size, count):
    Image.open(photo).resize(size).save(work / "photo.jpg", quality=95)
    folder, out = (
        copies([work / "photo.jpg"], count, work / f"photos-{count}"),
        work / f"out-{count}",
    )
    timed(*LESIONSEG, "predict", folder, "--out", out, clear=out)
    return out


@contextmanager
def serving(out):
    words = [sys.executable, *LESIONSEG, "review", out, "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        yield re.search(r"http\S+", server.stdout.readline())[0]
        server.terminate()


def opening(page, address, selector):
    started = time.perf_counter()
    page.goto(address)
    page.wait_for_selector(selector)
    return f"{time.perf_counter() - started:.2f} s"


work.mkdir(parents=True, exist_ok=True)
large, many = results((4256, 2832), 1), results((320, 240), 5000)
heading("Work", "Time")
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    with serving(large) as address:
        opening(page, address, SETTLED)
        times = []
        for n in range(15):
            page.evaluate(STOPWATCH)
            page.mouse.move(430 + 3 * n, 220)
            page.mouse.down()
            page.mouse.move(750, 520)
            page.mouse.up()
            times.append(page.evaluate("taken"))
            page.wait_for_timeout(500)
        row(
            "Box to outline, 12 megapixels",
            f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms",
        )
    row(
        "Opening a report of 5,000",
        opening(page, (many / "report.html").resolve().as_uri(), "#shown"),
    )
    with serving(many) as address:
        row("Opening a queue of 5,000", opening(page, address, SETTLED))
