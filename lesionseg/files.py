"""Writing files so that a half-written one never looks whole, and identifying them."""

import csv
import hashlib
import io
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

OTHER_DRIVE = ".other-drive"


@contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if the block succeeds.

    It lies in `scratch` where not even a leftover of a killed process may appear beside `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f".{uuid.uuid4().hex}.partial"
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str, scratch: Path | None = None) -> None:
    with replacing(path, scratch) as partial:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> str:
    """A text that changes whenever the file does, and costs no read."""
    stat = path.stat()
    return f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"


def relative_path(path: Path, start: Path) -> str:
    """How to get from the folder `start` to `path`, without ever writing an absolute path."""
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, start.resolve())).as_posix()
    except ValueError:  # No relative path leads to another Windows drive.
        place = hashlib.sha256(os.fsencode(path.absolute().parent)).hexdigest()[:12]
        return f"{OTHER_DRIVE}/{place}/{path.name}"


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.writelines(lines)


def attempt_writes(folder: Path, writers: Mapping[str, Callable[[Path], object]]) -> list[str]:
    """Have each writer write its file, and return the failures of those that are held open."""
    failures = []
    for name, write in writers.items():
        try:
            write(folder / name)
        except PermissionError:
            failures.append(held_open(name))
    return failures


def held_open(name: str) -> str:
    return (
        f"{name} could not be brought up to date. It is probably open in another program, such as "
        "Excel: close it there."
    )


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    write_lines(path, [csv_header(columns), csv_lines(columns, rows)])


def csv_header(columns: Sequence[str]) -> str:
    return csv_lines(columns, [{column: column for column in columns}])


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    # A spreadsheet would run such a text as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
