"""What the record holds about the visits of one lesion."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date

from lesionseg.change.verdict import Change
from lesionseg.results.entry import from_json, to_json
from lesionseg.results.record import Record


@dataclass(frozen=True)
class StoredVisit:
    name: str
    """Its case."""
    day: str = ""
    """As YYYY-MM-DD, if it is known."""
    image: str = ""
    revision: int = 0
    area_mm2: float | None = None


@dataclass(frozen=True)
class Pair:
    earlier: StoredVisit
    later: StoredVisit
    change: Change
    by_hand: bool = False
    method: int = 1
    """The `METHOD` by which its change was found."""

    @property
    def days(self) -> int | None:
        if not (self.earlier.day and self.later.day):
            return None
        return (date.fromisoformat(self.later.day) - date.fromisoformat(self.earlier.day)).days

    @property
    def picture_file(self) -> str:
        return picture_file(self.later.name)


@dataclass(frozen=True)
class HandAlignment:
    """Two spots of skin, as x and y of the first and then of the second, in each photo."""

    earlier: tuple[float, float, float, float]
    later: tuple[float, float, float, float]
    orientations: tuple[int | None, int | None]


@dataclass(frozen=True)
class Series:
    lesion: str
    visits: tuple[StoredVisit, ...]
    """The earliest first."""
    pairs: tuple[Pair, ...] = ()
    """Of successive visits, passing over any whose photo is rejected."""
    by_hand: dict[str, HandAlignment] = field(default_factory=dict)
    """By `pair_key`."""

    @property
    def chart_file(self) -> str:
        return f"changes/{self.pairs[0].earlier.name}_size.png"

    @property
    def files(self) -> list[str]:
        return [pair.picture_file for pair in self.pairs] + [self.chart_file] if self.pairs else []


def picture_file(later: str) -> str:
    return f"changes/{later}.jpg"


def pair_key(earlier: str, later: str) -> str:
    return json.dumps([earlier, later])


def all_series(record: Record) -> Iterator[Series]:
    rows = record.query("SELECT state FROM series ORDER BY lesion")
    return (from_json(Series, state) for (state,) in rows)


def series_of(record: Record, name: str) -> Series | None:
    """The one that has this case as a visit."""
    sql = "SELECT state FROM series JOIN visits USING (lesion) WHERE name = ?"
    return next(
        (from_json(Series, state) for (state,) in record.query(sql, json.dumps(name))), None
    )


def forget_series(record: Record, lesion: str) -> None:
    for table in ("series", "visits"):
        record.query(f"DELETE FROM {table} WHERE lesion = ?", json.dumps(lesion))


def put_series(record: Record, series: Series) -> None:
    lesion = json.dumps(series.lesion)
    with record.transaction():
        forget_series(record, series.lesion)
        if series.visits or series.by_hand:
            record.query("INSERT INTO series VALUES (?, ?)", lesion, to_json(series))
        for visit in series.visits:
            record.query("REPLACE INTO visits VALUES (?, ?)", json.dumps(visit.name), lesion)
