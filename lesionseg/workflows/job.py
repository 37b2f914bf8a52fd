"""Bringing the cases of a results folder up to date. What no option speaks of stays as stored."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lesionseg.datasets.cases import Case
from lesionseg.errors import LesionsegError
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import Workers, map_on_cores
from lesionseg.prompt import Prompt, checked_prompt
from lesionseg.results.draft import Draft, with_products
from lesionseg.results.entry import Entry
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.identifying import Claim, Identifier, Input, Sighting, sight
from lesionseg.results.record import Outdated
from lesionseg.results.refreshing import refresh
from lesionseg.results.saving import save
from lesionseg.scale import ScaleSource
from lesionseg.states import Product
from lesionseg.workflows.tasks import Task

ATTEMPTS = 5
"""A photo whose case someone else changes at the same moment is tried so many times."""


@dataclass(frozen=True)
class Options:
    products: tuple[Product, ...] = (Product.OVERLAY,)
    replace_other_models: bool = False
    box: Sequence[float] | None = None
    clicks: Sequence[Sequence[float]] = ()
    scales: Mapping[Path, float] = field(default_factory=dict)
    labels: Mapping[Path, Case] = field(default_factory=dict)
    """The masks that new cases start from."""


class Outcome(NamedTuple):
    before: Entry | None
    entry: Entry
    problems: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    folder: ResultsFolder
    segmenter: Segmenter
    options: Options
    workers: Workers = field(default_factory=Workers)

    def run(self, inputs: Sequence[Input]) -> Iterator[Outcome]:
        folder, workers = self.folder, self.workers
        for _ in range(ATTEMPTS):
            sightings = map_on_cores(
                lambda photo: sight(folder, photo, workers), inputs, workers.at_once
            )
            claims = map(partial(_claim, Identifier(folder)), sightings)
            inputs = []
            for outcome in map_on_cores(self._attempt, claims, workers.at_once):
                if isinstance(outcome, Input):
                    inputs.append(outcome)
                else:
                    yield outcome
            if not inputs:
                return
        raise LesionsegError(f"{inputs[0].image} keeps being changed elsewhere. Try again.")

    def check(self, names: Sequence[str], complete: bool = False) -> Iterator[Outcome]:
        """Look after stored cases: their photos may have gone, or their masks been edited.

        With `complete`, they also get the job's products and every file that they lack.
        """
        return filter(None, map_on_cores(lambda name: self._check(name, complete), names))

    def _check(self, name: str, complete: bool) -> Outcome | None:
        if (stored := self.folder.record.get(name)) is None:
            return None
        try:
            if stored.error and self._is_mended(stored):
                self.folder.remove(stored)
                return None
            wanted = self.options.products if complete else ()
            entry = refresh(self.folder, stored, with_products(stored, wanted))
            problems = self._export(entry) if complete or entry != stored else []
            if entry.photo.gone and set(wanted) & set(self.folder.missing(entry)):
                problems.append(f"{entry.image} is left out: the photo is gone.")
            return Outcome(stored, entry, problems)
        except Outdated:
            return None
        except LesionsegError as error:
            return Outcome(stored, stored, [str(error)])

    def _is_mended(self, failed: Entry) -> bool:
        """Whether an unreadable file has been deleted, or has turned out to be another case."""
        others = self.folder.record.at(failed.photo.path)
        found = any(not (other.error or other.photo.gone) for other in others)
        return found or not os.path.lexists(self.folder.photo_path(failed))

    def _attempt(self, claim: Claim | Input) -> Outcome | Input:
        """Returns the photo itself if it is to be tried again."""
        if isinstance(claim, Input):
            return claim
        try:
            return self._update(claim) if claim.entry.revision else self._add(claim)
        except Outdated:
            return claim.sighting.input

    def _add(self, claim: Claim) -> Outcome:
        (source, _, photo, error), stored, entry = claim
        if error:
            failed = save(self.folder, stored, Draft(replace(entry, error=error)))
            return Outcome(stored, failed.entry, [error])
        draft = Draft(
            with_products(self._scaled(entry, source), self.options.products), photo=photo
        )
        prompt = self._prompt(entry)
        draft = draft.with_outlines(
            searched=not prompt.points_at_lesion, prompts=(prompt,) * bool(prompt)
        )
        labels = self.options.labels.get(source.path)
        return Outcome(stored, *self._change(stored, draft, outline=True, labels=labels))

    def _update(self, claim: Claim) -> Outcome:
        sighting, stored, entry = claim
        assert stored is not None
        try:
            entry = refresh(self.folder, stored, with_products(entry, self.options.products))
        except Outdated:
            raise
        except LesionsegError as error:
            return Outcome(stored, stored, [str(error)])
        outlines, scaled, problems = entry.outlines, self._scaled(entry, sighting.input), []
        prompt = Prompt() if (asked := self._prompt(entry)) in outlines.prompts[-1:] else asked
        other_model = (
            self.options.replace_other_models and outlines.model_hash != self.segmenter.hash
        )
        outline = other_model or not outlines.model_hash
        if entry.is_reviewed or outlines.corrected:
            kept = f"{entry.image} is reviewed, so it keeps its outline. Use review to change it."
            problems, prompt, outline = [kept] * bool(prompt), Prompt(), False
        if not (prompt or outline or scaled != entry):
            return Outcome(stored, entry, problems + self._export(entry))
        draft = Draft(scaled, self.folder.record.regions(entry))
        entry, failures = self._change(entry, draft, outline=outline, prompt=prompt)
        return Outcome(stored, entry, problems + failures)

    def _prompt(self, entry: Entry) -> Prompt:
        assert entry.photo.size is not None
        return checked_prompt(self.options.box, self.options.clicks, entry.photo.size)

    def _scaled(self, entry: Entry, source: Input) -> Entry:
        given = entry.photo.spacing.scale_of(
            self.options.scales.get(source.path), ScaleSource.GIVEN
        )
        return replace(entry, given_scale=given or entry.given_scale)

    def _change(self, before: Entry | None, draft: Draft, **work: Any) -> tuple[Entry, list[str]]:
        done = self.workers.run(self._task(draft, draft.entry.products, **work))
        entry = save(self.folder, before, done.draft, mask_png=done.mask_png).entry
        return entry, done.failures + self.folder.add_files(entry, done.files)

    def _export(self, entry: Entry) -> list[str]:
        if entry.photo.gone or not (missing := tuple(self.folder.missing(entry))):
            return []
        draft = Draft(entry, self.folder.record.regions(entry))
        done = self.workers.run(self._task(draft, missing, changes=False))
        return done.failures + self.folder.add_files(entry, done.files)

    def _task(self, draft: Draft, products: tuple[Product, ...], **work: Any) -> Task:
        path = self.folder.photo_path(draft.entry).absolute()
        return Task(draft, path, self.segmenter, products, **work)


def _claim(identifier: Identifier, sighting: Sighting) -> Claim | Input:
    try:
        return identifier.claim(sighting)
    except Outdated:
        return sighting.input
