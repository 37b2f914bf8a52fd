"""What a review does in the background: taking in new photos, and writing the slower files."""

import logging
import threading
import time
from collections.abc import Collection, Iterable

from lesionseg.errors import LesionsegError
from lesionseg.exports.summaries import Summaries
from lesionseg.inference.segmenter import Segmenter
from lesionseg.results.folder import ResultsFolder
from lesionseg.states import Product
from lesionseg.workflows.job import Job, Options
from lesionseg.workflows.predict import folder_products
from lesionseg.workflows.review.watching import Watcher
from lesionseg.workflows.track import follow

log = logging.getLogger(__name__)

PAUSE_S = 0.7
"""Files are written once the reviewer has been still for this long."""
LOOK_S = 3.0
BUSY_SHARE = 0.05
"""The most of the time that looking for new photos may take."""


class Upkeep:
    """Tables, report, PDFs and DICOM are rewritten at a pause, so they never slow an edit."""

    def __init__(self, folder: ResultsFolder, segmenter: Segmenter, watcher: Watcher) -> None:
        self.folder, self.segmenter, self.watcher = folder, segmenter, watcher
        self.failures: list[str] = []
        """Of the files that could not be written, which are tried again until they can."""
        self._summaries = Summaries(folder)
        self._changed: set[str] = set()
        self._due: float | None = 0
        self._writing = threading.Lock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def soon(self, *names: str) -> None:
        """These cases have changed or been removed."""
        self._changed.update(names)
        self._due = time.monotonic() + PAUSE_S

    def finish(self) -> None:
        """Write now what is still to be written."""
        self._stop.set()
        if self._due is not None:
            self._report(self.write())
        self._thread.join()

    def write(self, names: Iterable[str] = (), products: Collection[Product] = ()) -> list[str]:
        """Complete the changed cases, and give `products` to `names`. Returns the failures."""
        with self._writing:
            self._due = None
            changed = [self._changed.pop() for _ in range(len(self._changed))]
            failures = self._complete(changed, ()) + self._complete(names := list(names), products)
            follow(self.folder, changed + names)
            self.failures = self._summaries.write()
            if self.failures:
                self._due = time.monotonic() + LOOK_S
            return failures + self.failures

    def _complete(self, names: list[str], products: Collection[Product]) -> list[str]:
        job = Job(self.folder, self.segmenter, Options(tuple(products)))
        return [
            problem for outcome in job.check(names, complete=True) for problem in outcome.problems
        ]

    def _work(self) -> None:
        unchecked, next_look = self.folder.record.names(), 0.0
        while not self._stop.wait(0 if unchecked else 0.1):
            try:
                if self._due is not None and time.monotonic() >= self._due:
                    known = self.failures
                    self._report(failure for failure in self.write() if failure not in known)
                elif unchecked:  # Makes up for a review that was killed, and for changes since.
                    self._check(unchecked[:16])
                    del unchecked[:16]
                elif time.monotonic() >= next_look:
                    next_look = time.monotonic() + LOOK_S
                    next_look += self._take_in() / BUSY_SHARE
            except (LesionsegError, OSError) as error:
                self._report([str(error)])
                self._stop.wait(LOOK_S)

    def _check(self, names: list[str]) -> None:
        latest = self.folder.record.latest()
        with self._writing:
            self._report(self._complete(names, ()))
        if self._due is None and self.folder.record.latest() != latest:
            self.soon(*names)

    def _take_in(self) -> float:
        """Outline the photos that have appeared, and return how long looking for them took."""
        started = time.monotonic()
        inputs, vanished = self.watcher.look()
        taken = time.monotonic() - started
        job = Job(self.folder, self.segmenter, Options(folder_products(self.folder)))
        for _ in self.watcher.outline(job, inputs):
            self.soon()
            if self._stop.is_set():
                break
        self._check(vanished)
        return taken

    @staticmethod
    def _report(failures: Iterable[str]) -> None:
        for failure in failures:
            log.warning("%s", failure)
