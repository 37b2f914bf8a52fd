"""The files that the page hands over: one PDF, a workbook, and the DICOM objects."""

import zipfile
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from lesionseg.errors import LesionsegError
from lesionseg.parallel import load_module, map_on_cores
from lesionseg.results.draft import Draft
from lesionseg.results.entry import Entry
from lesionseg.results.series import all_series
from lesionseg.states import Product
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.upkeep import Upkeep

FILE_NAMES = {"pdf": "lesions.pdf", "workbook": "lesions.xlsx", "dicom": "lesions-dicom.zip"}


def write_download(
    kind: str, entries: Sequence[Entry], editor: Editor, upkeep: Upkeep, file: BinaryIO
) -> tuple[int, list[str]]:
    """Returns how many photos the file holds, and why each of the others is left out."""
    if kind == "workbook":
        load_module("lesionseg.exports.workbook").write_workbook(entries, file)
        return len(entries), []
    left_out = [f"{e.image} is left out: it has no outline." for e in entries if not e.has_mask]
    usable = [entry for entry in entries if entry.has_mask]
    write = _write_pdf if kind == "pdf" else _write_dicom
    failures = write(usable, editor, upkeep, file)
    return len(usable) - len(failures), left_out + failures


def _write_pdf(entries: list[Entry], editor: Editor, upkeep: Upkeep, file: BinaryIO) -> list[str]:
    upkeep.write()
    chosen = {entry.name for entry in entries}
    series = [
        s for s in all_series(editor.folder.record) if any(p.later.name in chosen for p in s.pairs)
    ]
    failures = []

    def attempt(entry: Entry) -> Draft | str:
        try:
            draft = editor.open(entry)
        except LesionsegError as error:
            return str(error)
        return draft if draft.photo else f"{entry.image} is left out: the photo is gone."

    def drafts() -> Iterator[Draft]:
        for outcome in map_on_cores(attempt, entries):
            if isinstance(outcome, str):
                failures.append(outcome)
            else:
                yield outcome

    file.write(load_module("lesionseg.exports.pdf").make_pdf(drafts(), series, editor.folder.path))
    return failures


def _write_dicom(entries: list[Entry], editor: Editor, upkeep: Upkeep, file: BinaryIO) -> list[str]:
    problems, failures = upkeep.write([entry.name for entry in entries], [Product.DICOM]), []
    root = editor.folder.path
    with zipfile.ZipFile(file, "w") as archive:
        for entry in entries:
            names = entry.files_of(Product.DICOM)
            with editor.folder.lock:  # So that all of a case's objects are of one outline.
                if not (root / names[-1]).exists():
                    cause = next((p for p in problems if p.startswith(entry.image)), None)
                    failures.append(cause or f"{entry.image} is left out: the photo is gone.")
                    continue
                for name in (name for name in names if (root / name).exists()):
                    archive.write(root / name, name.encode(errors="replace").decode())
    return failures
