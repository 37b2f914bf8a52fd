"""Noticing photos that are put into the folders that a review's cases came from."""

from collections.abc import Iterator
from pathlib import Path

from lesionseg.files import file_hash
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.identifying import Input
from lesionseg.results.refreshing import stamp_of
from lesionseg.workflows.inputs import find_inputs
from lesionseg.workflows.job import Job, Outcome


class Watcher:
    def __init__(self, folder: ResultsFolder) -> None:
        self.folder = folder
        self._stamps: dict[Path, str] = {}

    def look(self) -> tuple[list[Input], list[str]]:
        """The photos that are new or changed, and the cases whose photos have gone."""
        folder = self.folder
        found: dict[Path, Input] = {}
        if folder.is_busy("run"):  # That run may be outlining these very photos.
            return [], []
        for group in folder.read_settings().get("inputs", ()):
            there = [folder.path / path for path in group if (folder.path / path).is_dir()]
            found |= {photo.path: photo for photo in find_inputs(there, len(group) > 1)}
        stamps = {path: stamp_of(path) for path in found}
        changed = (found[path] for path in found if stamps[path] != self._stamps.get(path))
        inputs = [photo for photo in changed if self._is_new(photo.path, stamps[photo.path])]
        vanished = (folder.refer_to(path) for path in self._stamps.keys() - found.keys())
        self._stamps = stamps
        return inputs, [entry.name for path in vanished for entry in folder.record.at(path)]

    def outline(self, job: Job, inputs: list[Input]) -> Iterator[Outcome]:
        if inputs:
            with self.folder.turn("run"):
                yield from job.run(inputs)

    def _is_new(self, path: Path, stamp: str) -> bool:
        record = self.folder.record
        if not stamp or record.has_file(self.folder.refer_to(path), stamp):
            return False
        return not record.was_removed(file_hash(path))
