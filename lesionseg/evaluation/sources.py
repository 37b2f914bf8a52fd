"""Where the masks to be scored come from: a model, or a folder of anyone's predictions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lesionseg.datasets.cases import Case
from lesionseg.datasets.checks import wrong_size
from lesionseg.datasets.layouts import mask_id
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.simulated import simulated_prompt
from lesionseg.geometry import Mask, size_of
from lesionseg.images.finding import find_pictures
from lesionseg.images.masks import read_mask
from lesionseg.images.photos import Photo
from lesionseg.inference.segmenter import Segmenter
from lesionseg.states import Status


class Outline(NamedTuple):
    mask: Mask | None
    status: Status | None = None
    reason: str = ""
    confidence: float | None = None


class ModelSource:
    """The model may get a box and clicks, which are made from the reference."""

    def __init__(self, model: str | Path, box_error: float | None, clicks: int) -> None:
        self.segmenter, self.hints = Segmenter(model, threads=1), (box_error, clicks)
        self.seen = frozenset(self.segmenter.info.seen)
        self.description = {"model": self.segmenter.hash, "box_error": box_error, "clicks": clicks}

    def outline(self, case: Case, photo: Photo, reference: Mask) -> Outline:
        box, clicks = simulated_prompt(self.segmenter, photo, reference, case.id, *self.hints)
        result = self.segmenter.segment(photo, box, clicks=clicks)
        return Outline(result.mask, result.status, result.reason, result.confidence)


class FolderSource:
    """Masks are matched by the end of their path, so wrapping folders do not matter."""

    seen: frozenset[str] = frozenset()

    def __init__(self, folder: Path, cases: Sequence[Case]) -> None:
        if not folder.is_dir():
            raise LesionsegError(f"The predictions folder {folder} does not exist.")
        self.description = {"predictions": folder.resolve().name}
        if (folder / "masks").is_dir():  # The output of `predict`, whose overlays are no masks.
            folder /= "masks"
        self._by_id: dict[str, list[Path]] = defaultdict(list)
        self._by_ending: dict[str, list[Path]] = defaultdict(list)
        for path in find_pictures(folder):
            relative = path.relative_to(folder)
            for name in {mask_id(relative), relative.with_suffix("").as_posix()}:
                parts = name.casefold().split("/")
                self._by_id["/".join(parts)].append(path)
                for start in range(len(parts)):
                    self._by_ending["/".join(parts[start:])].append(path)
        self._stems = Counter(case.image.stem.casefold() for case in cases)
        if not any(map(self._candidates, cases)):
            raise LesionsegError(
                f"No mask in {folder} is named after a case, as {cases[0].id}_segmentation.png is."
            )

    def _candidates(self, case: Case) -> list[Path]:
        name, stem = case.id.casefold(), case.image.stem.casefold()
        by_stem = self._by_ending.get(stem, []) if self._stems[stem] == 1 else []
        return self._by_id.get(name) or self._by_ending.get(name) or by_stem

    def outline(self, case: Case, photo: Photo, reference: Mask) -> Outline:
        try:
            return Outline(self._read(case, photo))
        except LesionsegError as error:
            return Outline(None, Status.ERROR, str(error))

    def _read(self, case: Case, photo: Photo) -> Mask:
        paths = self._candidates(case)
        if len(paths) != 1:
            raise LesionsegError(f"{case.id} has {len(paths) or 'no'} predicted masks.")
        mask = read_mask(paths[0])
        if size_of(mask) != photo.size:
            raise LesionsegError(f"{paths[0].name} {wrong_size(photo, mask)}")
        return mask
