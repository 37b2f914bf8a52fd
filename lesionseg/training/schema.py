"""The type and range of every setting, so that each override takes effect or is refused."""

import difflib
import inspect
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator
from pydantic.types import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lesionseg.errors import LesionsegError
from lesionseg.nets.store import NETWORKS

Share = Annotated[float, Field(ge=0, le=1)]
Built = dict[str, Any]
"""A `_target_` with its arguments, which is checked by building it."""
Precision = Literal["auto", "32-true", "bf16-mixed", "16-mixed"]
PRECISION_NAMES = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}


class _Group(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)


class Data(_Group):
    split_seed: NonNegativeInt
    val_share: Annotated[float, Field(ge=0, lt=1)]
    weights: list[PositiveFloat] | None
    folds: Annotated[int, Field(ge=2)] | None
    fold: NonNegativeInt
    paper_split: bool = False

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold >= (self.folds or 1):
            raise ValueError("data.fold counts from 0 to one less than data.folds")
        return self


class Loss(_Group):
    target: str = Field(alias="_target_")
    bce: NonNegativeFloat
    final: NonNegativeFloat
    sides: Annotated[list[NonNegativeFloat], Field(min_length=3, max_length=3)]
    edge: NonNegativeFloat
    teacher_share: Share


class Augmentation(_Group):
    box_share: Share
    box_error: Annotated[float, Field(ge=0, lt=0.5)]
    click_share: Share
    correction_share: Share
    prompt_drift: Share
    clean_share: Share
    bare_share: Share
    close_up_share: Share
    wide_share: Share
    pair_share: Share
    plain_share: Share
    geometry: list[Built]
    appearance: list[Built]

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        views = self.bare_share + self.close_up_share + self.wide_share + self.pair_share
        if views + self.plain_share > 1 or self.box_share + self.click_share > 1:
            raise ValueError("the shares of views, and those of prompts, may each add up to 1")
        return self


class Algorithm(_Group):
    model_config = ConfigDict(extra="allow")
    lr: PositiveFloat
    weight_decay: NonNegativeFloat


class Optimiser(_Group):
    algorithm: Algorithm
    encoder_lr_share: NonNegativeFloat
    warm_up_share: Share
    final_lr_share: Share
    average_share: Share
    freeze_statistics: bool


class Trainer(_Group):
    """Further keys are Lightning's, and `checked_settings` adds their types."""

    batch_size: PositiveInt
    workers: NonNegativeInt | Literal["auto"]
    precision: Precision
    compile: bool
    max_epochs: PositiveInt
    num_nodes: PositiveInt


def checked_settings(settings: dict[str, Any], lightning_options: dict[str, Any]) -> dict[str, Any]:
    """`settings`, with each value in its own type: the text `off` becomes False, for one.

    `lightning_options` has the type of each further key that `trainer` may have.
    """
    model = settings.get("model", {})
    if (network := NETWORKS.get(model.get("name"))) is None:
        raise LesionsegError(f"model.name must be one of {', '.join(NETWORKS)}.")
    arguments: dict[str, Any] = {
        name: (p.annotation, ... if p.default is p.empty else p.default)
        for name, p in inspect.signature(network).parameters.items()
    }
    options: dict[str, Any] = {
        k: (kind, None) for k, kind in lightning_options.items() if k not in Trainer.model_fields
    }
    schema = create_model(
        "Settings",
        __base__=_Group,
        seed=Annotated[int, Field(ge=0, lt=2**32)],
        quantise=bool,
        tighten=(Annotated[float, Field(ge=-4, le=4)], 0.0),
        data=Data,
        loss=Loss,
        augmentation=Augmentation,
        optimiser=Optimiser,
        trainer=create_model("Trainer", __base__=Trainer, **options),
        model=create_model("Model", __base__=_Group, name=str, **arguments),
        logger=dict[str, Built | None],
        callbacks=dict[str, Built | None],
    )
    if isinstance(trainer := settings.get("trainer"), dict) and "precision" in trainer:
        trainer["precision"] = PRECISION_NAMES.get(str(trainer["precision"]), trainer["precision"])
    try:
        return schema.model_validate(settings).model_dump(
            mode="json", by_alias=True, exclude_unset=True
        )
    except ValidationError as error:
        problems = (_explain(problem, settings) for problem in error.errors())
        raise LesionsegError.listing(
            "These settings cannot be used:", list(dict.fromkeys(problems))
        ) from error


def suggestion(key: str, settings: dict[str, Any]) -> str:
    known = [name for name in _keys(settings) if name != key]
    same = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    close = same or difflib.get_close_matches(key, known, 1)
    return f"There is no setting '{key}'." + (
        f" Did you mean {' or '.join(close)}?" if close else ""
    )


def _explain(problem: Any, settings: dict[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"][:3]))
    if problem["type"] == "extra_forbidden":
        return suggestion(key, settings)
    found = "" if isinstance(problem["input"], dict) else f" is {problem['input']!r}"
    return f"{key}{found}: {problem['msg'].removeprefix('Value error, ')}."


def _keys(settings: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in settings.items():
        yield from _keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]
