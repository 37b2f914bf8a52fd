"""The arguments of every command. Nothing heavy is imported, so help comes at once."""

import argparse
from pathlib import Path
from typing import Any

from lesionseg import __version__

DATA_HELP = "a folder, or isic2016, isic2017, isic2018 or ph2 under $LESIONSEG_DATA (./data)"
MODEL_HELP = "a run folder, its model.onnx, builtin, or a folder of runs; several are an ensemble"
SPLIT_FILE_HELP = "your own split: columns image, and split or patient or both"
NORMALISE_HELP = "of a plain ONNX file: imagenet, unit (0 to 1), or means and stds as M,M,M/S,S,S"
MANY: dict[str, Any] = {"action": "append", "default": []}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "lesionseg",
        description="Outline skin lesions in photos. For research use: no diagnosis.",
        epilog="Exit status: 0 all done, 1 some files failed, 2 nothing could be done.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_predict, _review, _track, _train, _evaluate, _compare, _demo):
        add(commands.add_parser(add.__name__[1:], help=add.__doc__, description=add.__doc__))
    return parser


def _predict(parser: argparse.ArgumentParser) -> None:
    """Outline and measure the lesions in photos."""
    add = parser.add_argument
    add("photos", nargs="+", type=Path, metavar="PHOTO_OR_FOLDER")
    add(
        "--model",
        **MANY,
        metavar="M",
        help=f"{MODEL_HELP}; default: the one of --out, else builtin",
    )
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    add("--masks-only", action="store_true", help="only masks and results.csv, no measurements")
    add("--box", type=_box, metavar="X0,Y0,X1,Y1", help="round the lesion in one upright photo")
    add("--click", **MANY, type=_click, metavar="X,Y", help="on the lesion; X,Y,0 is a spot off it")
    add("--metadata", type=Path, metavar="CSV", help="columns image and mm_per_pixel")
    add("--mm-per-pixel", type=float, metavar="X", help="the scale, for sizes in millimetres")
    add("--pdf", action="store_true", help="also a PDF for each photo")
    add("--dicom", action="store_true", help="also a DICOM segmentation and measurement report")
    add("--probabilities", action="store_true", help="also each pixel's probability, as a PNG")
    add("--crops", action="store_true", help="also each lesion cut out of its photo")
    add("--coco", action="store_true", help="also every outline in one COCO file")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster that shares this disk")


def _review(parser: argparse.ArgumentParser) -> None:
    """Check and correct outlines in a browser."""
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="DIR", help="results or photos; default: results")
    add("--port", type=int, default=0, metavar="N", help="default: any free one")
    add("--photos", type=Path, metavar="DIR", help="where the photos are, if they have moved")
    add("--model", **MANY, metavar="M", help=f"{MODEL_HELP}; default: as predict's")
    add("--out", type=Path, metavar="DIR", help="for a folder of photos; default: DIR/results")
    add("--no-browser", action="store_true", help="only print the address")


def _track(parser: argparse.ArgumentParser) -> None:
    """Tell whether each lesion's area has changed between its visits."""
    add = parser.add_argument
    add("results", type=Path, metavar="RESULTS", help="each subfolder of its photos is one lesion")
    add("--metadata", type=Path, metavar="CSV", help="columns image, patient, lesion and date")


def _train(parser: argparse.ArgumentParser) -> None:
    """Train a model. Add Hydra overrides such as model=unet or trainer.max_epochs=1."""
    add = parser.add_argument
    add("words", nargs="*", metavar="DATA [key=value]", help=DATA_HELP)
    _two_places(parser)
    add("--folds", type=int, metavar="K", help="K runs in RUN/0, RUN/1..., with out-of-fold scores")
    add("--metadata", type=Path, metavar="CSV", help="columns image and patient, to keep together")
    add("--out", type=Path, metavar="RUN", help="default: a new folder in runs/")
    add("--resume", action="store_true", help="continue the interrupted run in --out")
    add("--from", dest="start", metavar="M", help="fine-tune this run folder, or builtin")
    add("--teacher", **MANY, metavar="M", help="distil it; may be repeated")
    add("--unlabelled", **MANY, type=Path, metavar="DIR", help="photos for the teachers to label")
    add("--validate", **MANY, metavar="DATA", help="a further set, used for validation alone")
    add("--split-file", type=Path, metavar="CSV", help=SPLIT_FILE_HELP)
    add(
        "-m", "--multirun", action="store_true", help="a run for each of key=a,b in RUN/0, RUN/1..."
    )
    add("--cfg", nargs="?", const="job", metavar="job", help="print the config, and do not train")


def _evaluate(parser: argparse.ArgumentParser) -> None:
    """Score a model, or anyone's masks, against reference masks."""
    add = parser.add_argument
    add("data", nargs="?", metavar="DATA", help=DATA_HELP)
    _two_places(parser)
    source = parser.add_mutually_exclusive_group().add_argument
    source("--model", **MANY, metavar="M", help=f"{MODEL_HELP}; default: builtin")
    source("--predictions", type=Path, metavar="DIR", help="score the masks in this folder")
    add("--split", metavar="NAME", help="train, val, test or all; default: test, else all")
    add("--out", type=Path, default=Path("evaluation"), metavar="DIR", help="default: evaluation")
    add("--split-file", type=Path, metavar="CSV", help=SPLIT_FILE_HELP)
    add("--paper-split", action="store_true", help="ISIC 2018: the paper's test set, always")
    add("--box-error", type=float, metavar="X", help="hint with true boxes, off by up to X (0.05)")
    add(
        "--clicks",
        type=int,
        default=0,
        metavar="N",
        help="hint with N clicks where it is most wrong",
    )
    add("--keep-seen", action="store_true", help="also score cases that the model has seen")
    add("--metadata", type=Path, metavar="CSV", help="a row for each image, with columns for --by")
    add("--by", **MANY, metavar="COLUMN", help="also score by this column, or by size")
    add(
        "--each", action="store_true", help="score each member of an ensemble, into DIR/0, DIR/1..."
    )
    add("--pooled", action="store_true", help="also print the RMMLP paper's pooled figures")
    add("--normalise", type=_normalisation, metavar="HOW", help=NORMALISE_HELP)


def _compare(parser: argparse.ArgumentParser) -> None:
    """Compare evaluations case by case, each against the first."""
    add = parser.add_argument
    add("first", type=Path, metavar="A", help="a folder that evaluate wrote, or a folder of those")
    add("others", nargs="*", type=Path, metavar="B")
    add("--metric", default="dice", help="a score of cases.csv; default: dice")
    add("--out", type=Path, default=Path("comparison"), metavar="DIR", help="default: comparison")


def _demo(parser: argparse.ArgumentParser) -> None:
    """Train, evaluate and export on drawn lesions, with no download."""
    parser.add_argument(
        "--out", type=Path, default=Path("demo"), metavar="DIR", help="default: demo"
    )


def _two_places(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--images", type=Path, metavar="DIR", help="with --masks, in place of DATA: the photos")
    add("--masks", type=Path, metavar="DIR", help="their masks, or a COCO file")


def _normalisation(text: str) -> tuple[list[float], list[float]]:
    named = {"imagenet": "0.485,0.456,0.406/0.229,0.224,0.225", "unit": "0,0,0/1,1,1"}
    try:
        mean, std = (list(map(float, part.split(","))) for part in named.get(text, text).split("/"))
        if len(mean) == len(std) == 3 and min(std) > 0:
            return mean, std
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not imagenet, unit or M,M,M/S,S,S")


def _box(text: str) -> tuple[float, ...]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not four numbers X0,Y0,X1,Y1") from None
    return x0, y0, x1, y1


def _click(text: str) -> tuple[float, ...]:
    try:
        x, y, *inside = map(float, text.split(","))
        if inside in ([], [0], [1]):
            return x, y, *inside
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not X,Y, or X,Y,0 for a spot that is not lesion")
