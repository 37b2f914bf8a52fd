"""Giving one photo's scale to the others from the same camera."""

from lesionseg.errors import LesionsegError
from lesionseg.images.tags import read_tags
from lesionseg.results.entry import Entry
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.refreshing import open_case, refresh
from lesionseg.results.saving import save_step
from lesionseg.scale import Scale, ScaleSource


def photos_like(folder: ResultsFolder, source: Entry) -> list[Entry]:
    """Those of the same camera and size that have no scale of their own."""

    def camera(entry: Entry) -> str:
        return entry.photo.camera or read_tags(folder.photo_path(entry)).camera

    def pixels(entry: Entry) -> tuple[list[int], float]:
        return sorted(entry.photo.size or ()), entry.photo.spacing.aspect

    own = camera(source)
    return [
        entry
        for entry in folder.record.entries()
        if entry.name != source.name and entry.has_mask and not entry.photo.gone
        if not entry.scale or entry.scale.source is ScaleSource.SHARED
        if pixels(entry) == pixels(source) and camera(entry) == own
    ]


def share_scale(folder: ResultsFolder, source: Entry, reviewer: str) -> list[str]:
    """Returns the names of the cases that got it. On each it can be undone."""
    if source.scale is None:
        raise LesionsegError("This photo has no scale to give.")
    scale, given = Scale(source.scale.x_mm, source.scale.y_mm, ScaleSource.SHARED), []
    for entry in (refresh(folder, entry) for entry in photos_like(folder, source)):
        if not entry.photo.gone:
            draft = open_case(folder, entry).with_outlines(drawn_scale=scale)
            save_step(folder, entry, draft, f"scale {scale.x_mm:.5g} mm/px copied", reviewer)
            given.append(entry.name)
    return given
