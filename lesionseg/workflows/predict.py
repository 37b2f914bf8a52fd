"""Outlining photos into a results folder. What no option speaks of stays as it is stored."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from lesionseg.errors import LesionsegError
from lesionseg.exports.products import write_products
from lesionseg.exports.summaries import Summaries
from lesionseg.files import relative_path
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import map_on_cores, with_progress
from lesionseg.prompt import checked_prompt
from lesionseg.results.draft import Draft, with_products
from lesionseg.results.entry import Entry
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.identifying import Claim, Identifier, Input, sight
from lesionseg.results.record import Outdated
from lesionseg.results.refreshing import open_case, refresh, with_photo
from lesionseg.results.saving import save
from lesionseg.scale import ScaleSource
from lesionseg.states import Product, Status
from lesionseg.workflows.inputs import find_inputs, given_scales
from lesionseg.workflows.outlining import outlined, prompted, remember_model, remembered_model
from lesionseg.workflows.track import follow

ATTEMPTS = 5
"""A photo whose case someone else changes at the same moment is tried so many times."""


@dataclass(frozen=True)
class Options:
    products: tuple[Product, ...] = (Product.OVERLAY,)
    model: str | Path | None = None
    """If given, it also replaces the outlines of any other model."""
    box: Sequence[float] | None = None
    clicks: Sequence[Sequence[float]] = ()
    mm_per_pixel: float | None = None
    metadata: Path | None = None


class Outcome(NamedTuple):
    before: Entry | None
    entry: Entry
    problems: Sequence[str] = ()


@dataclass
class Tally:
    statuses: Counter[Status] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    changed_outlines: int = 0
    changed_scales: int = 0
    gone: int = 0

    def count(self, outcome: Outcome) -> None:
        before, entry, problems = outcome
        self.statuses[entry.status] += 1
        self.problems += problems
        if before and not before.error:
            made_from = (
                (e.outlines.model_hash, e.outlines.prompts, e.photo.picture_hash)
                for e in (before, entry)
            )
            self.changed_outlines += len(set(made_from)) > 1 and before.revision != entry.revision
            self.changed_scales += before.scale != entry.scale


def predict(paths: Sequence[Path], out: Path, options: Options) -> Tally:
    if not (inputs := find_inputs(paths)):
        raise LesionsegError(f"There is no photo in {', '.join(map(str, paths))}.")
    if (options.box or options.clicks) and len(inputs) > 1:
        raise LesionsegError("--box and --click take one photo only.")
    scales = given_scales(inputs, options.mm_per_pixel, options.metadata)
    chosen = Segmenter(options.model, threads=1) if options.model else None
    tally = Tally()
    with ResultsFolder(out) as folder, folder.turn("run"):
        folder.clear_leftovers()
        segmenter = chosen or Segmenter(remembered_model(folder), threads=1)
        remember_model(folder, segmenter)
        remember_inputs(folder, paths)
        folder.update_settings(products=sorted({*folder_products(folder), *options.products}))
        job, seen = Job(folder, segmenter, options, scales), set()
        try:
            for outcome in with_progress(job.run(inputs), "Outlining", len(inputs)):
                tally.count(outcome)
                seen.add(outcome.entry.name)
            for outcome in job.check([name for name in folder.record.names() if name not in seen]):
                tally.problems += outcome.problems
                tally.gone += outcome.entry.photo.gone
                seen.add(outcome.entry.name)
            follow(folder, seen)
        finally:  # An interrupted run leaves a table of what it has done.
            tally.problems += Summaries(folder, Product.OVERLAY in options.products).write()
    return tally


def folder_products(folder: ResultsFolder) -> tuple[Product, ...]:
    """What a photo gets when it is added in review."""
    return tuple(
        sorted({Product.OVERLAY, *map(Product, folder.read_settings().get("products", ()))})
    )


def remember_inputs(folder: ResultsFolder, paths: Sequence[Path]) -> None:
    """Note the folders among `paths`, which a review watches for new photos."""
    group = [relative_path(path.resolve(), folder.path) for path in paths if path.is_dir()]
    earlier = folder.read_settings().get("inputs", [])
    folder.update_settings(inputs=[g for g in earlier if g != group] + [group] * bool(group))


@dataclass(frozen=True)
class Job:
    folder: ResultsFolder
    segmenter: Segmenter
    options: Options
    scales: Mapping[Path, float] = field(default_factory=dict)

    def run(self, inputs: Sequence[Input]) -> Iterator[Outcome]:
        for _ in range(ATTEMPTS):
            sightings = map_on_cores(lambda photo: sight(self.folder, photo), inputs)
            claims = map(Identifier(self.folder).claim, sightings)
            inputs = []
            for outcome in map_on_cores(self._attempt, claims):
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

    def _attempt(self, claim: Claim) -> Outcome | Input:
        try:
            return self._update(claim) if claim.entry.revision else self._add(claim)
        except Outdated:
            return claim.sighting.input

    def _add(self, claim: Claim) -> Outcome:
        (source, _, photo, error), stored, entry = claim
        if photo is None:
            failed = save(self.folder, stored, Draft(replace(entry, error=error)))
            return Outcome(stored, failed.entry, [error])
        prompt = checked_prompt(self.options.box, self.options.clicks, photo.size)
        draft = with_photo(Draft(with_products(entry, self.options.products)), photo)
        draft = draft.with_entry(
            given_scale=photo.spacing.scale_of(self.scales.get(source.path), ScaleSource.GIVEN)
        )
        draft = draft.with_outlines(
            searched=not prompt.points_at_lesion, prompts=(prompt,) * bool(prompt)
        )
        draft = save(self.folder, stored, outlined(draft, self.segmenter))
        return Outcome(stored, draft.entry, write_products(self.folder, draft, self.segmenter))

    def _update(self, claim: Claim) -> Outcome:
        sighting, stored, entry = claim
        assert stored is not None and stored.photo.size is not None
        try:
            entry = refresh(self.folder, stored, with_products(entry, self.options.products))
        except Outdated:
            raise
        except LesionsegError as error:
            return Outcome(stored, stored, [str(error)])
        assert entry.photo.size is not None
        outlines, problems = entry.outlines, []
        prompt = checked_prompt(self.options.box, self.options.clicks, entry.photo.size)
        new_prompt = bool(prompt) and prompt not in outlines.prompts[-1:]
        new_model = not outlines.model_hash or (
            self.options.model is not None and outlines.model_hash != self.segmenter.hash
        )
        if entry.is_reviewed or outlines.corrected:
            if new_prompt:
                problems.append(
                    f"{entry.image} is reviewed, so it keeps its outline. Use review to change it."
                )
            new_prompt = new_model = False
        mm = self.scales.get(sighting.input.path)
        scale = entry.photo.spacing.scale_of(mm, ScaleSource.GIVEN) or entry.given_scale
        if not (new_prompt or new_model or scale != entry.given_scale):
            return Outcome(stored, entry, [*problems, *self._export(entry)])

        draft = open_case(self.folder, entry).with_entry(given_scale=scale)
        if new_model:
            draft = outlined(draft, self.segmenter)
        if new_prompt:
            draft = prompted(draft, prompt, self.segmenter).with_entry(redo=())
            draft = draft.with_outlines(prompts=(*outlines.prompts, prompt))
        draft = save(self.folder, entry, draft)
        return Outcome(
            stored, draft.entry, problems + write_products(self.folder, draft, self.segmenter)
        )

    def _export(self, entry: Entry) -> list[str]:
        if entry.photo.gone or not self.folder.missing(entry):
            return []
        return write_products(self.folder, open_case(self.folder, entry), self.segmenter)
