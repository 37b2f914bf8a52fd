"""Comparing each visit of a lesion with the one before, doing only what is new."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from lesionseg.change.alignment import from_two_points
from lesionseg.change.verdict import (
    METHOD,
    REVIEWED_CONFIDENCE,
    Change,
    Obstacle,
    Visit,
    compare_visits,
)
from lesionseg.errors import LesionsegError
from lesionseg.exports.change_pictures import pair_picture, size_chart
from lesionseg.files import write_file
from lesionseg.parallel import map_on_cores, with_progress
from lesionseg.results.entry import Entry
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.refreshing import open_case, refresh
from lesionseg.results.series import (
    HandAlignment,
    Pair,
    Series,
    StoredVisit,
    all_series,
    pair_key,
    picture_file,
    put_series,
    series_of,
)
from lesionseg.workflows.visits import sort_visits


def track(folder: ResultsFolder, metadata: Path | None) -> tuple[list[Series], list[str]]:
    """Every tracked lesion, and the problems. The table is remembered for later runs."""
    with folder.turn("tracking"):
        if metadata is None and (remembered := folder.read_settings().get("visits")):
            metadata = folder.path / remembered
            if not metadata.is_file():
                raise LesionsegError(f"The table {remembered} is gone. Give it with --metadata.")
        lesions, problems = sort_visits(folder, metadata)
        if metadata:
            folder.update_settings(visits=folder.refer_to(metadata))
        stored = {series.lesion: series for series in all_series(folder.record)}
        by_hand = {key: a for series in stored.values() for key, a in series.by_hand.items()}
        known = [pair for series in stored.values() for pair in series.pairs]
        pairs = {pair_key(pair.earlier.name, pair.later.name): pair for pair in known}

        def update(lesion: str) -> Series:
            names = [visit.name for visit in lesions[lesion]]
            keys = [pair_key(a, b) for n, a in enumerate(names) for b in names[n + 1 :]]
            planned = Series(
                lesion, lesions[lesion], (), {k: by_hand[k] for k in keys if k in by_hand}
            )
            return _updated(
                folder, planned, [pairs[k] for k in keys if k in pairs], stored.get(lesion)
            )

        # A lesion that is no longer tracked keeps no verdict, but what was aligned by hand stays.
        for lesion in stored.keys() - lesions.keys():
            _store(folder, stored[lesion], replace(stored[lesion], pairs=(), visits=()))
        return list(
            with_progress(map_on_cores(update, lesions), "Comparing", len(lesions))
        ), problems


def follow(folder: ResultsFolder, names: Iterable[str]) -> None:
    """Bring the lesions of these cases up to date, after their outlines have changed."""
    if not folder.record.tracks_lesions():
        return
    with folder.turn("tracking"):
        found = {s.lesion: s for name in names if (s := series_of(folder.record, name))}
        for series in found.values():
            _updated(folder, series, series.pairs, series)


def align_by_hand(
    folder: ResultsFolder, later: str, spots: tuple[list[float], list[float]]
) -> None:
    """`spots` are two on the skin of the visit before, and the same two on that of `later`."""
    with folder.turn("tracking"):
        series = series_of(folder.record, later)
        pair = next((p for p in series.pairs if p.later.name == later), None) if series else None
        entries = (
            [folder.record.get(visit.name) for visit in (pair.earlier, pair.later)] if pair else []
        )
        if not (series and pair and entries[0] and entries[1]):
            raise LesionsegError("This photo has no earlier visit.")
        for entry, (x0, y0, x1, y1) in zip(filter(None, entries), spots, strict=True):
            if any(
                r.holds(*p)
                for r in folder.record.regions(entry).values()
                for p in ((x0, y0), (x1, y1))
            ):
                raise LesionsegError(
                    "Choose spots on the skin. Those in the lesion move as it grows."
                )
            if np.hypot(x1 - x0, y1 - y0) < 0.1 * max(entry.photo.size or (1,)):
                raise LesionsegError("Choose two spots that lie farther apart.")
        orientations = entries[0].photo.orientation, entries[1].photo.orientation
        chosen = HandAlignment(tuple(spots[0]), tuple(spots[1]), orientations)  # type: ignore[arg-type]
        changed = replace(
            series, by_hand=series.by_hand | {pair_key(pair.earlier.name, later): chosen}
        )
        _updated(folder, changed, [p for p in series.pairs if p is not pair], series)


def _updated(
    folder: ResultsFolder, planned: Series, known: Iterable[Pair], stored: Series | None
) -> Series:
    entries = {
        v.name: _current(folder, e) for v in planned.visits if (e := folder.record.get(v.name))
    }
    visits = tuple(visit for visit in planned.visits if visit.name in entries)
    done = {
        (p.earlier.name, p.earlier.revision, p.later.name, p.later.revision): p
        for p in known
        if p.method == METHOD
    }
    seen = cache(lambda name: _visit(folder, entries[name]))
    pairs: list[Pair] = []
    for before, after in pairwise(visit for visit in visits if entries[visit.name].has_mask):
        a, b = entries[before.name], entries[after.name]
        numbers = pairs[-1].change.numbers if pairs else None
        pair = done.get((a.name, a.revision, b.name, b.revision))
        same_lesion = pair and (
            not numbers or (pair.change.numbers or numbers[::-1])[0] == numbers[1]
        )
        if not (pair and same_lesion and (folder.path / pair.picture_file).exists()):
            change, by_hand = _compare(
                folder, planned, (a, b), (seen(a.name), seen(b.name)), numbers
            )
            pair = Pair(before, after, change, by_hand, METHOD)
        first, second = pair.change.numbers or (None, None)
        pairs.append(
            replace(pair, earlier=_noted(before, a, first), later=_noted(after, b, second))
        )
    keys = {pair_key(a, b) for a in entries for b in entries}
    kept = {key: hand for key, hand in planned.by_hand.items() if key in keys}
    return _store(folder, stored, Series(planned.lesion, visits, tuple(pairs), kept))


def _compare(
    folder: ResultsFolder,
    series: Series,
    entries: tuple[Entry, Entry],
    visits: tuple[Visit | None, Visit | None],
    numbers_before: tuple[int, int] | None,
) -> tuple[Change, bool]:
    """Also writes the pair's picture. Returns the change, and whether it was aligned by hand."""
    (a, b), (earlier, later) = entries, visits
    picture = folder.path / picture_file(b.name)
    if not (earlier and later):
        picture.unlink(missing_ok=True)
        return Change(Obstacle.GONE), False
    hand, alignment = series.by_hand.get(pair_key(a.name, b.name)), None
    if hand and hand.orientations == (a.photo.orientation, b.photo.orientation):
        alignment = from_two_points(hand.earlier, hand.later, earlier.photo.size, later.photo.size)
    change = compare_visits(
        earlier, later, numbers_before[1] if numbers_before else None, alignment
    )
    write_file(picture, pair_picture(earlier, later, change), folder.path)
    return change, alignment is not None


def _store(folder: ResultsFolder, stored: Series | None, series: Series) -> Series:
    if series == stored and (not series.pairs or (folder.path / series.chart_file).exists()):
        return series
    for file in {*(stored.files if stored else ()), "changes.pdf"} - set(series.files):
        with suppress(PermissionError):
            (folder.path / file).unlink(missing_ok=True)
    if series.pairs:
        write_file(folder.path / series.chart_file, size_chart(series), folder.path)
    put_series(folder.record, series)
    return series


def _current(folder: ResultsFolder, entry: Entry) -> Entry:
    try:
        return refresh(folder, entry)
    except LesionsegError:
        return entry  # predict and review name the trouble. The stored outline still holds.


def _noted(visit: StoredVisit, entry: Entry, number: int | None) -> StoredVisit:
    figures = next(
        (lesion.measurements for lesion in entry.lesions if lesion.number == number), None
    )
    area = figures.area_mm2 if figures and not figures.cut_by_frame else None
    return replace(visit, image=entry.image, revision=entry.revision, area_mm2=area)


def _visit(folder: ResultsFolder, entry: Entry) -> Visit | None:
    draft = open_case(folder, entry)
    if draft.photo is None:
        return None
    reviewed = REVIEWED_CONFIDENCE if entry.decision else 0
    confidences = {
        lesion.number: max(lesion.confidence or REVIEWED_CONFIDENCE, reviewed)
        for lesion in entry.lesions
    }
    ticks = np.array(entry.read_scale.marks if entry.read_scale else [])
    return Visit(draft.photo, dict(draft.regions), confidences, ticks)
