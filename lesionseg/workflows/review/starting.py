"""Getting a folder ready for its review."""

import logging
from pathlib import Path

from lesionseg.datasets.layouts import recognise
from lesionseg.errors import LesionsegError
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import Workers, map_on_cores, with_progress
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.identifying import Identifier, sight
from lesionseg.results.record import DEFAULT_FOLDER, find_results
from lesionseg.results.refreshing import refresh
from lesionseg.words import counted
from lesionseg.workflows.inputs import find_inputs
from lesionseg.workflows.job import Job, Options
from lesionseg.workflows.outlining import remember_model, remembered_model
from lesionseg.workflows.predict import Tally, folder_products, remember_inputs
from lesionseg.workflows.review.watching import Watcher

log = logging.getLogger(__name__)


def results_for(given: Path | None, out: Path | None) -> tuple[Path, Path | None]:
    """The results folder, and the folder of photos if that is what was given."""
    if given is None:
        return out or Path(DEFAULT_FOLDER), None
    if not given.exists() and out is None:
        return given, None
    if not given.is_dir():
        raise LesionsegError(f"{given} is not a folder.")
    if find_results(given) == given:
        return given, None
    return out or given / DEFAULT_FOLDER, given


def choose_model(folder: ResultsFolder, model: list[str]) -> Segmenter:
    """The user's choice, which the folder then remembers, else the one that it was made with."""
    segmenter = Segmenter(model or remembered_model(folder))
    remember_model(folder, segmenter)
    return segmenter


def find_moved_photos(folder: ResultsFolder, photos: Path) -> None:
    """Point the cases at their photos below `photos`. Other photos there get no case."""
    identifier = Identifier(folder)
    for sighting in map_on_cores(
        lambda photo: sight(folder, photo, Workers()), find_inputs([photos])
    ):
        if (claim := identifier.recognise(sighting)) and claim.stored:
            try:
                refresh(folder, claim.stored, claim.entry)
            except LesionsegError as error:
                log.warning("%s", error)


def take_in(watcher: Watcher, segmenter: Segmenter, photos: Path | None) -> Tally:
    """Outline the photos that the folder has no case for yet."""
    folder, tally = watcher.folder, Tally()
    if photos:
        remember_inputs(folder, [photos])
    inputs, _ = watcher.look()
    if inputs:
        log.info("Outlining %s into %s", counted(len(inputs), "new photo"), folder.path)
        labels = {}
        if photos:  # Photos that have masks start from those.
            cases = {case.image.resolve(): case for case in recognise(photos).cases}
            labels = {x.path: case for x in inputs if (case := cases.get(x.path.resolve()))}
        job = Job(folder, segmenter.on_one_thread, Options(folder_products(folder), labels=labels))
        for outcome in with_progress(watcher.outline(job, inputs), "Outlining", len(inputs)):
            tally.count(outcome)
    return tally
