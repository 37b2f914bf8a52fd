"""The doubts about an outline, in the words that every output uses."""

from lesionseg.states import Reason

SENTENCES = {
    Reason.NOTHING_FOUND: "A lesion may still be there: look at the photo.",
    Reason.UNFAMILIAR: "The picture does not look like the photos that the model learnt from.",
    Reason.FAINT: "The lesion is too faint for the model, and this outline is a guess.",
    Reason.UNSURE: "The model is unsure where the border is.",
    Reason.OTHER_AREA: "Another area of the photo may be a lesion too, and is not outlined.",
    Reason.SEVERAL: "Several lesions are outlined.",
    Reason.CORRECTED: "The outline has been corrected, but not yet accepted.",
    Reason.IMPORTED: "The outline is from a mask that was made elsewhere.",
    Reason.PLACEHOLDER_SPACING: (
        "There are no millimetres, because the file's PixelSpacing is a placeholder."
    ),
    Reason.SENSOR_SPACING: (
        "There are no millimetres, because the file's PixelSpacing is that of the camera's sensor "
        "and not of the skin."
    ),
}


def explain(reasons: tuple[Reason, ...], no_scale: Reason | None = None) -> str:
    doubts = [SENTENCES[reason] for reason in reasons] or ["The model found a clear border."]
    return " ".join([*doubts, SENTENCES[no_scale]] if no_scale else doubts)
