"""Where the masks to be scored come from: a model, or a folder of anyone's predictions."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lesionseg.datasets.cases import Case
from lesionseg.datasets.checks import check_not_inverted, wrong_size
from lesionseg.datasets.pairing import MASK_ENDING
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.simulated import simulated_prompt
from lesionseg.geometry import Mask, size_of
from lesionseg.images.finding import find_files, is_picture
from lesionseg.images.mask_reading import read_prediction
from lesionseg.images.photos import Photo
from lesionseg.inference.model_file import BUILTIN, ModelInfo
from lesionseg.inference.segmenter import Segmenter
from lesionseg.results.record import RECORD_FILE
from lesionseg.states import Status


class Outline(NamedTuple):
    mask: Mask | None
    status: Status | None = None
    reason: str = ""
    confidence: float | None = None
    error: LesionsegError | None = None


class MaskSource(Protocol):
    description: dict[str, Any]
    model: ModelInfo | None
    """Whose seen cases are left out."""
    warnings: list[str]

    def outline(self, case: Case, photo: Photo, reference: Mask) -> Outline: ...


class ModelSource:
    """The model may get a box and clicks, which are made from the reference."""

    def __init__(
        self, segmenter: Segmenter, box_error: float | None = None, clicks: int = 0
    ) -> None:
        self.segmenter, self.hints = segmenter, (box_error, clicks)
        self.description = {"model": segmenter.hash, "box_error": box_error, "clicks": clicks}
        self.model: ModelInfo | None = segmenter.info
        self.warnings: list[str] = []

    def outline(self, case: Case, photo: Photo, reference: Mask) -> Outline:
        box, clicks = simulated_prompt(self.segmenter, photo, reference, case.id, *self.hints)
        result = self.segmenter.segment(photo, box, clicks=clicks)
        return Outline(result.mask, result.status, result.reason, result.confidence)


class FoldSource:
    """Each case is outlined by the model of the fold that held it out."""

    def __init__(self, by_photo: Mapping[Path, Segmenter], ensemble: str) -> None:
        self.by_photo = by_photo
        self.description = {"model": ensemble}
        self.model: ModelInfo | None = None
        self.warnings: list[str] = []

    def outline(self, case: Case, photo: Photo, reference: Mask) -> Outline:
        return ModelSource(self.by_photo[case.image]).outline(case, photo, reference)


class FolderSource:
    """Masks are matched by the end of their path, so wrapping folders do not matter."""

    def __init__(self, folder: Path, cases: Sequence[Case]) -> None:
        if not folder.is_dir():
            raise LesionsegError(f"The predictions folder {folder} does not exist.")
        self.description = {"predictions": folder.resolve().name}
        self.warnings: list[str] = []
        results = next((f for f in (folder, folder.parent) if (f / RECORD_FILE).exists()), None)
        self.model = self._model_of(results) if results else None
        if (folder / "masks").is_dir():  # The output of `predict`, whose overlays are no masks.
            folder /= "masks"
        self._by_id: dict[str, list[Path]] = defaultdict(list)
        self._by_ending: dict[str, list[Path]] = defaultdict(list)
        for path in (p for p in find_files(folder) if p.suffix == ".npy" or is_picture(p)):
            stem = path.relative_to(folder).with_suffix("").as_posix()
            for name in {MASK_ENDING.sub("", stem), stem.removesuffix("_probability"), stem}:
                parts = name.casefold().split("/")
                self._by_id["/".join(parts)].append(path)
                for start in range(len(parts)):
                    self._by_ending["/".join(parts[start:])].append(path)
        self._stems = Counter(case.image.stem.casefold() for case in cases)
        if not any(map(self._candidates, cases)):
            raise LesionsegError(
                f"No mask in {folder} is named after a case, as {cases[0].id}_segmentation.png is."
            )

    def _model_of(self, results: Path) -> ModelInfo | None:
        """The one that made a results folder of ours."""
        try:
            settings = json.loads((results / "settings.json").read_bytes())
            names = [settings["model"]] if isinstance(settings["model"], str) else settings["model"]
            segmenter = Segmenter(
                [name if name == BUILTIN else results / name for name in names], 1
            )
            if segmenter.hash == settings["model_hash"]:
                return segmenter.info
        except (OSError, LesionsegError):
            pass
        self.warnings.append(
            "The model that made these masks is gone, and may have seen the cases."
        )
        return None

    def _candidates(self, case: Case) -> list[Path]:
        name, stem = case.id.casefold(), case.image.stem.casefold()
        by_stem = self._by_ending.get(stem, []) if self._stems[stem] == 1 else []
        return self._by_id.get(name) or self._by_ending.get(name) or by_stem

    def outline(self, case: Case, photo: Photo, reference: Mask) -> Outline:
        try:
            return Outline(self._read(case, photo))
        except LesionsegError as error:
            return Outline(None, Status.ERROR, str(error), error=error)

    def _read(self, case: Case, photo: Photo) -> Mask:
        paths = self._candidates(case)
        if len(paths) != 1:
            raise LesionsegError(f"{case.id} has {len(paths) or 'no'} predicted masks.")
        mask = read_prediction(paths[0])
        if size_of(mask) != photo.size:
            raise LesionsegError(f"{paths[0].name} {wrong_size(photo, mask)}")
        check_not_inverted(mask, paths[0].name)
        return mask
