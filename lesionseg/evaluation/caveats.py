"""What a reader of an evaluation's figures must know."""

from typing import Any


def caveats_of(metrics: dict[str, Any]) -> list[str]:
    """Each key that is missing, as some are from earlier format versions, counts as nothing."""
    counts = {
        "No test score: the model has trained or validated on {} of these cases.": metrics.get(
            "seen_kept"
        ),
        "{} cases are left out, because the model has trained or validated on them.": metrics.get(
            "seen_left_out"
        ),
        "The model was given {} click(s), each where its outline was most wrong.": metrics.get(
            "clicks"
        ),
        "{} predictions are missing, and count as failures.": len(
            metrics.get("missing_predictions", ())
        ),
        "{} cases are unusable, and not scored.": len(metrics.get("unusable_cases", ())),
    }
    caveats = [text.format(count) for text, count in counts.items() if count]
    if (error := metrics.get("box_error")) is not None:
        caveats.append(
            f"The model was given each reference's box, with sides off by up to {100 * error:g}%."
        )
    return caveats + metrics.get("warnings", [])


def size_agreement_text(size: dict[str, Any]) -> str:
    low, high = (f"{end - 1:+z.0%}" for end in size["limits"])
    return (
        f"Area against the reference, on the {size['n']} cases where both have one: median "
        f"{size['median'] - 1:+z.1%}, bias {size['bias'] - 1:+z.1%}, 95% limits of "
        f"agreement {low} to {high}."
    )
