"""The pictures of a run: its curves, and a sheet of sample predictions."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lesionseg.datasets.cache import CachedCase
from lesionseg.datasets.checks import read_case
from lesionseg.files import replacing, write_csv
from lesionseg.images.overlay import draw_comparison
from lesionseg.inference.segmenter import Segmenter


def write_curves(history: Sequence[dict[str, float]], out: Path) -> None:
    write_csv(out / "history.csv", ["epoch", "loss", "val_dice"], history)
    figure = Figure((10, 3.6), layout="constrained")
    titles = {"loss": "Training loss", "val_dice": "Validation Dice, per image at network size"}
    for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        axes.plot([row["epoch"] for row in history], [row[key] for row in history], marker=".")
        axes.set(title=title, xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    _save(figure, out / "curves.png")


def write_samples(
    cases: Sequence[CachedCase], dices: Sequence[float], segmenter: Segmenter, path: Path
) -> None:
    """Twelve validation cases, spread from the worst to the best."""
    ranked = sorted(zip(cases, dices, strict=True), key=lambda pair: pair[1])
    chosen = [ranked[i] for i in sorted({i * (len(ranked) - 1) // 11 for i in range(12)})]
    figure = Figure((12, 8), layout="constrained")
    figure.suptitle("Validation cases: the model in cyan, the reference in yellow")
    for index, (case, dice) in enumerate(chosen, 1):
        mask = segmenter.segment(read_case(case.case)[0]).mask
        axes = figure.add_subplot(3, 4, index)
        axes.imshow(draw_comparison(case.image, mask, case.coverage > 127))
        axes.set_title(f"Dice {dice:.2f}", fontsize=10)
        axes.set_axis_off()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=100)
