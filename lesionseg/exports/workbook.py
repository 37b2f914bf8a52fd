"""The tables as one Excel workbook, with a sheet that explains their columns."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import xlsxwriter

from lesionseg.exports import rows
from lesionseg.pages import NOTICE
from lesionseg.results.entry import Entry

FIRST = ("image", "lesion", "status", "diameter_mm", "width_mm", "area_mm2", "review", "reviewer")
"""What a clinician reads. The other columns follow in the order of the CSV files."""


def write_workbook(entries: Sequence[Entry], file: BinaryIO) -> None:
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        lesions = (row for entry in entries for row in rows.lesion_rows(entry))
        for name, columns, table in (
            ("Photos", rows.photo_columns(True), map(rows.photo_row, entries)),
            ("Lesions", rows.lesion_columns(True), lesions),
        ):
            ordered = sorted(columns, key=lambda c: FIRST.index(c) if c in FIRST else len(FIRST))
            _sheet(book, name, ordered, ([row.get(c) for c in ordered] for row in table))
        notes = [
            [
                "Photos",
                "This sheet has a row for each photo, with the figures of its largest lesion.",
            ],
            ["Lesions", "This sheet has a row for each lesion."],
            *map(list, rows.MEANINGS.items()),
            ["", NOTICE],
        ]
        _sheet(book, "Columns", ["column", "meaning"], notes).set_column(1, 1, 100)


def _sheet(book: Any, name: str, columns: list[str], table: Iterable[Sequence[object]]) -> Any:
    sheet, figure = book.add_worksheet(name), book.add_format({"num_format": "0.00##"})
    sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
    for line, cells in enumerate(table, 1):
        for place, value in enumerate(cells):
            if isinstance(value, str):  # Never as a formula or a link.
                sheet.write_string(line, place, re.sub("[\ud800-\udfff]", "?", value))
            elif value is not None:
                sheet.write(line, place, value, figure if isinstance(value, float) else None)
    sheet.freeze_panes(1, 1)
    sheet.set_column(0, 0, 32)
    sheet.set_column(1, len(columns), 17)
    return sheet
