"""Keeping the slower files of a folder in step with its review."""

import logging
import threading
from collections.abc import Collection

from lesionseg.errors import LesionsegError
from lesionseg.outputs.folder import Outdated, OutputFolder
from lesionseg.outputs.products import complete
from lesionseg.outputs.summaries import write_summaries
from lesionseg.parallel import map_on_cores
from lesionseg.record import Entry

log = logging.getLogger(__name__)

PAUSE_S = 1.0


class Exports:
    """The table, report, PDFs and DICOM are rewritten at a pause, so they never slow an edit."""

    def __init__(self, folder: OutputFolder) -> None:
        self.folder = folder
        self._timer: threading.Timer | None = None
        self._scheduling, self._writing = threading.Lock(), threading.Lock()

    def soon(self) -> None:
        with self._scheduling:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(PAUSE_S, self._write_and_log)
            self._timer.start()

    def finish(self) -> None:
        """Write now what is still to be written."""
        with self._scheduling:
            if self._timer:
                self._timer.cancel()
                self._timer.join()
        self._write_and_log()

    def write(self, products: Collection[str] = ()) -> list[str]:
        """Complete the changed cases, or give `products` to all. Returns the failures."""

        def work(entry: Entry) -> str | None:
            try:
                complete(entry.wanting(products), self.folder)
            except Outdated:
                pass  # Edited meanwhile, which has asked for another round.
            except LesionsegError as error:
                return str(error)
            return None

        with self._writing:
            entries = self.folder.record.entries()
            due = (e for e in entries if products or (e.revision > 1 and self.folder.missing(e)))
            failures = list(filter(None, map_on_cores(work, due)))
            write_summaries(self.folder)
        return failures

    def _write_and_log(self) -> None:
        for failure in self.write():
            log.warning("%s", failure)
