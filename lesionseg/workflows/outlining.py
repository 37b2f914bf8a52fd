"""Putting a model's outlines into a case."""

from pathlib import Path

from lesionseg.errors import LesionsegError
from lesionseg.files import relative_path
from lesionseg.inference.model_file import BUILTIN
from lesionseg.inference.result import Result
from lesionseg.inference.segmenter import Segmenter, hash_of
from lesionseg.prompt import Prompt
from lesionseg.region import Region
from lesionseg.results.draft import Draft, Found
from lesionseg.results.folder import ResultsFolder
from lesionseg.states import Reason

SAME_LESION = 0.2
"""Two outlines that share this much of the smaller one are of one lesion."""


def remembered_model(folder: ResultsFolder) -> list[str] | list[Path]:
    """The model, or the members of the ensemble, that the folder was last told to use."""
    settings = folder.read_settings()
    if (model := settings.get("model", BUILTIN)) == BUILTIN:
        return [BUILTIN]
    paths = [folder.path / path for path in ([model] if isinstance(model, str) else model)]
    if not all(map(Path.is_file, paths)) or hash_of(paths) != settings["model_hash"]:
        raise LesionsegError(f"The model is no longer at {paths[0]}. Say where it is with --model.")
    return paths


def remember_model(folder: ResultsFolder, segmenter: Segmenter) -> None:
    paths = [relative_path(path, folder.path) for path in segmenter.paths]
    model = BUILTIN if segmenter.is_builtin else paths if len(paths) > 1 else paths[0]
    folder.update_settings(model=model, model_hash=segmenter.hash)


def outlined(draft: Draft, segmenter: Segmenter) -> Draft:
    """All its outlines made afresh, from the same prompts as before."""
    assert draft.photo is not None
    outlines = draft.entry.outlines
    found = _found(segmenter.segment(draft.photo)) if outlines.searched else []
    fresh = Draft(draft.entry, {}, draft.photo).with_outlines(lesions=()).with_lesions((), found)
    for prompt in outlines.prompts:
        fresh = prompted(fresh, prompt, segmenter)
    lesions = fresh.entry.outlines.lesions
    found = [Found(fresh.regions[x.number], x.reasons, x.confidence) for x in lesions]
    draft = draft.with_lesions(draft.regions, found).with_outlines(model_hash=segmenter.hash)
    return draft.with_entry(redo=())


def prompted(draft: Draft, prompt: Prompt, segmenter: Segmenter) -> Draft:
    """Outline the lesion that `prompt` means, and leave the others."""
    assert draft.photo is not None
    found = _found(segmenter.segment(draft.photo, prompt.box, clicks=prompt.clicks))
    clicked = [n for n, r in draft.regions.items() if any(r.holds(*c[:2]) for c in prompt.clicks)]
    if not prompt.points_at_lesion:
        found = [f for f in found if any(_is_same(f.region, draft.regions[n]) for n in clicked)]
    replaced = {
        lesion.number
        for lesion in draft.entry.outlines.lesions
        # A guess was made only for want of anything better.
        if (Reason.FAINT in lesion.reasons and prompt.points_at_lesion)
        or any(_is_same(f.region, draft.regions[lesion.number]) for f in found)
    }
    return draft.with_lesions(replaced.union(clicked), found)


def _found(result: Result) -> list[Found]:
    return [Found(lesion.region, lesion.reasons, lesion.confidence) for lesion in result.lesions]


def _is_same(a: Region, b: Region) -> bool:
    return a.overlap(b) > SAME_LESION * min(a.area, b.area)
