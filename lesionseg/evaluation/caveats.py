"""What a reader of an evaluation's figures must know."""

from typing import Any

from lesionseg.words import counted


def caveats_of(metrics: dict[str, Any]) -> list[str]:
    """Each key that is missing, as some are from earlier format versions, counts as nothing."""
    missing = len(metrics.get("missing_predictions", ()))
    unusable = len(metrics.get("unusable_cases", ()))
    kept, left_out, clicks = map(metrics.get, ("seen_kept", "seen_left_out", "clicks"))
    counts = [
        (kept, "case", "No test score: the model has trained or validated on {} scored here."),
        (left_out, "case", "The scores leave out {} that the model has trained or validated on."),
        (clicks, "click", "The model was given {}, each where its outline was most wrong."),
        (missing, "case", "There is no prediction for {}. A missing one counts as a failure."),
        (unusable, "unusable case", "The scores leave out {}."),
    ]
    caveats = [text.format(counted(count, noun)) for count, noun, text in counts if count]
    if (error := metrics.get("box_error")) is not None:
        caveats.append(
            f"The model was given each reference's box, with sides off by up to {100 * error:g}%."
        )
    return caveats + metrics.get("warnings", [])


def size_agreement_text(size: dict[str, Any]) -> str:
    low, high = (f"{end - 1:+z.0%}" for end in size["limits"])
    return (
        f"Area against the reference, on the {counted(size['n'], 'case')} where both have one: "
        f"median {size['median'] - 1:+z.1%}, bias {size['bias'] - 1:+z.1%}, 95% limits of "
        f"agreement {low} to {high}."
    )
