"""Deciding whether an outline can be trusted, and saying why not."""

from dataclasses import dataclass

from lesionseg.geometry import Logits
from lesionseg.inference.model_file import Thresholds


@dataclass(frozen=True)
class Evidence:
    """What the network made of one photo, before any threshold is applied."""

    logits: Logits
    lesions: int
    peak: float
    """The highest logit of any pixel."""
    confidence: float
    novelty: float
    """Distance from the training photos. Theirs is about 1."""
    boxed: bool


def judge(evidence: Evidence, thresholds: Thresholds) -> tuple[str, str]:
    """The status and its reason."""
    reasons = []
    if evidence.novelty > thresholds.review_novelty:
        reasons.append("The picture does not look like the photos that the model learnt from.")
    if evidence.peak < thresholds.no_lesion_peak and not evidence.boxed:
        warning = "No outline found. A lesion may still be there: look at the photo."
        return "no_lesion", " ".join([warning, *reasons])
    if evidence.peak < 0:
        reasons.append("The lesion is too faint for the model, and this outline is a guess.")
    elif evidence.confidence <= thresholds.review_confidence:
        reasons.append("The model is unsure where the border is.")
    if evidence.lesions > 1:
        reasons.append(
            f"{evidence.lesions} separate areas are outlined, and the largest is measured."
        )
    return ("review", " ".join(reasons)) if reasons else ("ok", "The model found a clear border.")
