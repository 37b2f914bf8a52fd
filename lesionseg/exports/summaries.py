"""The files about all cases: the tables, the report and the log of reviews."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from lesionseg.exports import changes, coco, rows, wording
from lesionseg.files import (
    attempt_writes,
    csv_header,
    csv_lines,
    write_csv,
    write_file,
    write_lines,
)
from lesionseg.pages import macros, write_page
from lesionseg.parallel import load_module
from lesionseg.results.entry import Entry
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.record import Outdated
from lesionseg.results.series import Series, all_series
from lesionseg.states import Product

PAGE_SIZE = 100


class _Parts(NamedTuple):
    """What one case adds to the files."""

    photo_line: str
    lesion_lines: str
    label: str
    model: str
    card: tuple[int, int]
    """The start and length of its part of the report, in the scratch file."""
    coco: coco.Part | None


class Summaries:
    """It remembers each case's parts, so writing again renders only the cases that have changed."""

    def __init__(self, folder: ResultsFolder, with_report: bool = True) -> None:
        self.folder = folder
        # A report that exists is always rewritten, so that it cannot go stale.
        self.measured = with_report or (folder.path / "report.html").exists()
        self._columns = rows.photo_columns(self.measured), rows.lesion_columns(self.measured)
        self._coco = folder.read_settings().get("coco", False)
        self._parts: dict[int, _Parts] = {}
        # The cards are most of the text, and would fill the memory.
        self._cards = tempfile.SpooledTemporaryFile(2**22, dir=str(folder.path))  # noqa: SIM115

    def write(self) -> list[str]:
        """Return the failures. None costs another file."""
        with self.folder.turn("summaries"):
            urgent_first = self._update()
            cases = self._parts.values()
            series = [lesion for lesion in all_series(self.folder.record) if lesion.pairs]
            photos = [csv_header(self._columns[0]), *(case.photo_line for case in cases)]
            lesions = [csv_header(self._columns[1]), *(case.lesion_lines for case in cases)]
            writers: dict[str, Callable[[Path], None]] = {
                "lesions.csv": partial(write_lines, lines=lesions),
                "review_log.csv": self._write_log,
                "coco.json": self._write_coco,
                "changes.csv": partial(_write_changes, series),
                "changes.pdf": partial(_write_changes_pdf, series),
                "report.html": partial(self._write_report, urgent_first, series),
                "results.csv": partial(write_lines, lines=photos),
            }
            return attempt_writes(self.folder.path, writers)

    def _update(self) -> list[_Parts]:
        """Bring the parts up to date, by name, and return them with the most urgent first."""
        record = self.folder.record
        while True:
            by_name, by_urgency = record.serials(), record.serials(urgent_first=True)
            made = ((serial, self._parts.get(serial) or self._make(serial)) for serial in by_name)
            self._parts = {serial: parts for serial, parts in made if parts}
            if self._parts.keys() == set(by_urgency):  # Or a case has changed meanwhile.
                return [self._parts[serial] for serial in by_urgency]

    def _make(self, serial: int) -> _Parts | None:
        if (entry := self.folder.record.with_serial(serial)) is None:
            return None
        card = macros("case.html").card(entry, wording, _link) if self.measured else ""
        return _Parts(
            csv_lines(self._columns[0], [rows.photo_row(entry)]),
            csv_lines(self._columns[1], rows.lesion_rows(entry)),
            wording.verdict(entry).label,
            entry.outlines.model_hash[:12],
            (self._cards.seek(0, 2), self._cards.write(card.encode(errors="replace"))),
            self._coco_part(entry),
        )

    def _coco_part(self, entry: Entry) -> coco.Part | None:
        if not (self._coco and entry.has_mask):
            return None
        try:
            return coco.coco_part(entry, self.folder.record.regions(entry))
        except Outdated:
            return None  # Its serial has changed too, so it is made again.

    def _write_coco(self, path: Path) -> None:
        if self._coco:
            coco.write_coco(filter(None, (case.coco for case in self._parts.values())), path)

    def _write_log(self, path: Path) -> None:
        if (history := self.folder.record.history()) or path.exists():
            steps = ({"image": image, **step._asdict()} for image, step in history)
            write_csv(path, ["image", "time", "action", "reviewer"], steps)

    def _write_report(self, cases: list[_Parts], series: list[Series], path: Path) -> None:
        def cards() -> Iterator[str]:
            for start, length in (case.card for case in cases):
                self._cards.seek(start)
                yield self._cards.read(length).decode()

        if self.measured:
            write_page(
                "results.html",
                path,
                cards=cards(),
                labels=Counter(case.label for case in cases),
                models=sorted({case.model for case in cases} - {""}),
                page_size=PAGE_SIZE,
                legend=wording.LEGEND,
                series=series,
                changes=changes,
                address=address_of,
            )


def _link(entry: Entry, product: Product) -> str | None:
    if not (entry.has_mask and product in entry.products):
        return None
    return address_of(entry.files_of(product)[0])


def address_of(file: str) -> str:
    return quote(file, errors="surrogateescape")


def _write_changes(series: list[Series], path: Path) -> None:
    if series or path.exists():
        write_csv(path, changes.COLUMNS, (row for s in series for row in changes.change_rows(s)))


def _write_changes_pdf(series: list[Series], path: Path) -> None:
    """Whatever changes a lesion's visits deletes it."""
    if series and not path.exists():
        write_file(path, load_module("lesionseg.exports.pdf").make_pdf((), series, path.parent))
