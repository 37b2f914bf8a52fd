"""One run of `predict`, from its arguments to its summaries."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from lesionseg.errors import LesionsegError
from lesionseg.exports.summaries import Summaries
from lesionseg.files import relative_path
from lesionseg.inference.segmenter import Segmenter
from lesionseg.parallel import Workers, load_module, with_progress
from lesionseg.results.folder import ResultsFolder
from lesionseg.states import Product, Status
from lesionseg.workflows.inputs import find_inputs, given_scales
from lesionseg.workflows.job import Job, Options, Outcome
from lesionseg.workflows.outlining import remember_model, remembered_model


@dataclass(frozen=True)
class Request:
    """The arguments of `lesionseg predict`."""

    photos: Sequence[Path]
    out: Path
    products: tuple[Product, ...] = (Product.OVERLAY,)
    models: Sequence[str] = ()
    box: Sequence[float] | None = None
    clicks: Sequence[Sequence[float]] = ()
    mm_per_pixel: float | None = None
    metadata: Path | None = None
    coco: bool = False
    scheduler: str | None = None


@dataclass
class Tally:
    statuses: Counter[Status] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    changed_outlines: int = 0
    changed_scales: int = 0
    gone: int = 0

    def count(self, outcome: Outcome) -> None:
        before, entry, problems = outcome
        self.statuses[entry.status] += 1
        self.problems += problems
        if before and not before.error:
            old, new = before.outlines, entry.outlines
            replaced = before.photo.picture_hash not in ("", entry.photo.picture_hash)
            self.changed_outlines += replaced or (old.model_hash, old.prompts) != (
                new.model_hash,
                new.prompts,
            )
            self.changed_scales += before.scale != entry.scale


def predict(request: Request) -> Tally:
    tally = Tally()
    if not (inputs := find_inputs(request.photos, passed_over=tally.passed_over)):
        heading = f"There is no photo in {', '.join(map(str, request.photos))}."
        raise LesionsegError.listing(heading, [f"Passed over: {x}" for x in tally.passed_over[:20]])
    if (request.box or request.clicks) and len(inputs) > 1:
        raise LesionsegError("--box and --click take one photo only.")
    scales = given_scales(inputs, request.mm_per_pixel, request.metadata)
    options = Options(request.products, bool(request.models), request.box, request.clicks, scales)
    chosen = Segmenter(request.models, threads=1) if request.models else None
    cluster = request.scheduler and load_module("lesionseg.workflows.cluster").cluster_workers
    with (
        cluster(request.scheduler) if cluster else nullcontext(Workers()) as workers,
        ResultsFolder(request.out) as folder,
        folder.turn("run"),
    ):
        folder.clear_leftovers()
        job = Job(
            folder, chosen or Segmenter(remembered_model(folder), threads=1), options, workers
        )
        remember_model(folder, job.segmenter)
        remember_inputs(folder, request.photos)
        products = sorted({*folder_products(folder), *request.products})
        folder.update_settings(products=products, **{"coco": True} if request.coco else {})
        try:
            seen = set()
            for outcome in with_progress(job.run(inputs), "Outlining", len(inputs)):
                tally.count(outcome)
                seen.add(outcome.entry.name)
            for outcome in job.check([name for name in folder.record.names() if name not in seen]):
                tally.problems += outcome.problems
                tally.gone += outcome.entry.photo.gone
            if folder.record.tracks_lesions():
                load_module("lesionseg.workflows.track").follow(folder, folder.record.names())
        finally:  # An interrupted run leaves a table of what it has done.
            tally.problems += Summaries(folder, Product.OVERLAY in request.products).write()
    return tally


def folder_products(folder: ResultsFolder) -> tuple[Product, ...]:
    """What a photo gets when it is added in review."""
    kept = map(Product, folder.read_settings().get("products", ()))
    return tuple(sorted({Product.OVERLAY, *kept}))


def remember_inputs(folder: ResultsFolder, paths: Sequence[Path]) -> None:
    """Note the folders among `paths`, which a review watches for new photos."""
    group = [relative_path(path.resolve(), folder.path) for path in paths if path.is_dir()]
    earlier = folder.read_settings().get("inputs", [])
    folder.update_settings(inputs=[g for g in earlier if g != group] + [group] * bool(group))
