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
QUEUES = (2_500, 25_000)
REPEATS = 15
# From an event to the first frame after an element has changed.
STOPWATCH = """([type, id]) => {
  window.taken = new Promise((done) => addEventListener(type, (event) =>
    new MutationObserver(() =>
      requestAnimationFrame(() => done(performance.now() - event.timeStamp))
    ).observe(document.getElementById(id), { attributes: true, childList: true, subtree: true }),
    { once: true, capture: true }));
}"""


def results(size, count):
    """Kept from an earlier run, since the largest takes minutes to outline."""
    out = work / f"out-{count}"
    if not (out / "report.html").exists():
        Image.open(photo).resize(size).save(work / "photo.jpg", quality=95)
        folder = copies([work / "photo.jpg"], count, work / f"photos-{count}")
        timed(*LESIONSEG, "predict", folder, "--out", out)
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


def response(page, event, element, act):
    times = []
    for n in range(REPEATS):
        page.evaluate(STOPWATCH, [event, element])
        act(n)
        times.append(page.evaluate("taken"))
        page.wait_for_selector(SETTLED)
        page.wait_for_timeout(300)
    return f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"


def corrections(page):
    x, y = page.evaluate(
        "(b => [b.x + b.width / 2, b.y + b.height / 2])(outline.getBoundingClientRect())"
    )

    def box(n):
        page.mouse.move(x - 150 + 3 * n, y - 140)
        page.mouse.down()
        page.mouse.move(x + 150, y + 140)
        page.mouse.up()

    for name, key, act in (("Click", "c", lambda n: page.mouse.click(x + n, y)), ("Box", "b", box)):
        page.keyboard.press(key)
        row(f"{name} to outline, 12 megapixels", response(page, "pointerup", "outline", act))


def queue(page, out, count):
    report = (out / "report.html").resolve().as_uri()
    row(f"Opening a report of {count:,}", opening(page, report, "#shown"))
    with serving(out) as address:
        row(f"Opening a queue of {count:,}", opening(page, address, SETTLED))
        accept = response(page, "keydown", "name", lambda _: page.keyboard.press("a"))
        row(f"Accept to the next photo, in a queue of {count:,}", accept)


work.mkdir(parents=True, exist_ok=True)
large, folders = results((4256, 2832), 1), {n: results((320, 240), n) for n in QUEUES}
heading("Work", "Time")
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    with serving(large) as address:
        opening(page, address, SETTLED)
        corrections(page)
    for count, out in folders.items():
        queue(page, out, count)
