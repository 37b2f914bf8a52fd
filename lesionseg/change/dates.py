"""Reading the date of a visit from a table's cell or a file's name, without guessing."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from lesionseg.errors import LesionsegError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _PART, _GAP = r"((?:19|20)\d\d)", r"(\d\d?)", r"[-_./: ]"
_MONTH = rf"(?<![a-z])({'|'.join(MONTHS)})[a-z]*\.?"
_YEAR_FIRST = (rf"{_YEAR}{_GAP}{_PART}{_GAP}{_PART}", rf"{_YEAR}(\d\d)(\d\d)(?:\d{{6}})?")
_YEAR_LAST = rf"{_PART}{_GAP}{_PART}{_GAP}{_YEAR}"


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What the dates of one column show about their order, if they show it and agree."""
    parts = [(int(a), int(b)) for text in texts for a, b, _ in _found(_YEAR_LAST, text)]
    shown = {a > 12 for a, b in parts if max(a, b) > 12}
    return shown.pop() if len(shown) == 1 else None


def date_in(text: str, day_first: bool | None = None) -> date | None:
    """None if `text` holds no date. One that can be read in two ways is refused."""
    dates = set()
    for year, month, day in _readings(text.lower(), day_first):
        try:
            dates.add(date(int(year), int(month), int(day)))
        except ValueError:
            continue
    if len(dates) > 1:
        options = " or ".join(sorted(day.isoformat() for day in dates))
        raise LesionsegError(f"The date in '{text}' could be {options}.")
    return dates.pop() if dates else None


def _found(pattern: str, text: str) -> list[tuple[str, str, str]]:
    return re.findall(rf"(?<!\d){pattern}(?!\d)", text)


def _readings(text: str, day_first: bool | None) -> Iterator[tuple[str | int, ...]]:
    # In one pass from the left, so that a time after a date does not make a second one with it.
    for found in _found(f"(?:{'|'.join([*_YEAR_FIRST, _YEAR_LAST])})", text):
        first, second, last = filter(None, found)
        if len(first) == 4:
            yield first, second, last
        else:
            yield from [(last, second, first)] * (day_first is not False)
            yield from [(last, first, second)] * (day_first is not True)
    for day, month, year in _found(
        rf"{_PART}(?:st|nd|rd|th)?{_GAP}*{_MONTH}[-_./, ]*{_YEAR}", text
    ):
        yield year, MONTHS.index(month) + 1, day
    for month, day, year in _found(
        rf"{_MONTH}{_GAP}*{_PART}(?:st|nd|rd|th)?[-_./, ]+{_YEAR}", text
    ):
        yield year, MONTHS.index(month) + 1, day
