"""Outlining photos into an output folder, doing only what is missing or changed."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from lesionseg.errors import LesionsegError
from lesionseg.images.masks import encode_mask
from lesionseg.inference.model_file import BUILTIN
from lesionseg.inference.segmenter import Segmenter
from lesionseg.measure import GIVEN, RULER, scale_for
from lesionseg.outputs.folder import Outdated, OutputFolder
from lesionseg.outputs.inputs import Input, find_inputs, identify
from lesionseg.outputs.products import complete, make_products
from lesionseg.outputs.summaries import write_summaries
from lesionseg.outputs.wording import verdict
from lesionseg.parallel import map_on_cores, with_progress
from lesionseg.record import Entry, now


@dataclass(frozen=True)
class Options:
    products: tuple[str, ...] = ("overlay",)
    """What to write beside each mask. With none, nothing is measured either."""
    box: tuple[float, ...] | None = None
    mm_per_pixel: float | None = None


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)


def predict(paths: Sequence[Path], out: Path, model: str | Path, options: Options) -> Tally:
    scale_for(None, options.mm_per_pixel)  # Refuses a bad scale before any work.
    inputs = find_inputs(paths)
    first = list(itertools.islice(inputs, 2))
    if not first:
        raise LesionsegError(f"There is no photo in {', '.join(map(str, paths))}.")
    if options.box and len(first) > 1:
        raise LesionsegError("--box takes one photo only.")
    segmenter = Segmenter(model, threads=1)
    tally = Tally()
    with closing(OutputFolder(out)) as folder:
        model_path = None if model == BUILTIN else segmenter.path
        folder.write_settings(model_path, segmenter.hash, vars(options))
        total = sum(1 for _ in find_inputs(paths))  # A second walk, so that memory stays flat.
        entries = outline_all(itertools.chain(first, inputs), folder, segmenter, options)
        for entry in with_progress(entries, "Outlining", total):
            tally.statuses[verdict(entry).status] += 1
            if entry.status == "error":
                tally.errors.append(entry.reason)
        _forget_vanished_errors(folder)
        write_summaries(folder, with_report=bool(options.products))
    return tally


def outline_all(
    inputs: Iterator[Input], folder: OutputFolder, segmenter: Segmenter, options: Options
) -> Iterator[Entry]:
    def work(entry: Entry) -> Entry:
        try:
            return _bring_up_to_date(entry, folder, segmenter, options)
        except Outdated:  # Being reviewed right now, which takes precedence.
            return entry

    with FileLock(folder.path / ".naming.lock"):  # Two runs at once could give out one name twice.
        with folder.summary_lock, folder.lock:
            for leftover in folder.path.glob(".*.partial"):
                leftover.unlink()
        yield from map_on_cores(work, identify(inputs, folder))


def _bring_up_to_date(
    entry: Entry, folder: OutputFolder, segmenter: Segmenter, options: Options
) -> Entry:
    entry = entry.wanting(options.products)
    given = entry.scale.x_mm if entry.scale and entry.scale.source == GIVEN else None
    try:
        if entry.review:
            by_ruler = entry.scale is not None and entry.scale.source == RULER
            if not by_ruler and options.mm_per_pixel not in (None, given):
                return _rescale(entry, folder, options)
        elif (
            (entry.model_hash, entry.box, given)
            != (segmenter.hash, options.box, options.mm_per_pixel)
            or entry.status == "error"
            or "mask" in folder.missing(entry)
        ):
            return _outline(entry, folder, segmenter, options)
        return complete(entry, folder)
    except Outdated:
        raise
    except LesionsegError as error:
        failed = Entry(
            entry.name, entry.image, entry.photo, reason=str(error), revision=entry.revision
        )
        if entry.status != "error" and entry.model_hash:
            return failed  # The photo is as it was, so what is stored of it still holds.
        return folder.replace(failed, {})


def _outline(entry: Entry, folder: OutputFolder, segmenter: Segmenter, options: Options) -> Entry:
    source = folder.photo_path(entry)
    result = segmenter.segment(source, options.box, options.mm_per_pixel)
    entry = replace(
        entry,
        model_hash=segmenter.hash,
        box=options.box,
        status=result.status,
        reason=result.reason,
        confidence=result.confidence,
        size=result.photo.size,
        scale=result.scale,
        measurements=result.measurements if entry.products else None,
    )
    files = make_products(entry.products, entry, result.photo, result.mask, source)
    return folder.replace(entry, {entry.mask_file: encode_mask(result.mask)} | files)


def _rescale(entry: Entry, folder: OutputFolder, options: Options) -> Entry:
    """Give a reviewed case the new scale, and leave its outline alone."""
    entry = replace(entry, scale=scale_for(None, options.mm_per_pixel), measurements=None)
    change = now(), "scale given to predict", folder.mask_png(entry)
    return complete(folder.replace(entry, {}, change), folder)


def _forget_vanished_errors(folder: OutputFolder) -> None:
    """Deleting an unreadable file is one way to mend it."""
    with folder.lock, folder.record.transaction():
        for entry in folder.record.entries():
            if entry.status == "error" and not os.path.lexists(folder.photo_path(entry)):
                folder.record.remove(entry.name)
