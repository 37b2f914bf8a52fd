"""The fixed words of lesionseg. Each is equal to its text, which is what files hold."""

from enum import StrEnum


class Status(StrEnum):
    """How far the outline of a lesion, or those of a whole photo, can be trusted."""

    OK = "ok"
    REVIEW = "review"
    NO_LESION = "no_lesion"
    ERROR = "error"


class Reason(StrEnum):
    """Why a status is not `ok`, or why a photo has no millimetres."""

    NOTHING_FOUND = "nothing_found"
    UNFAMILIAR = "unfamiliar"
    FAINT = "faint"
    UNSURE = "unsure"
    OTHER_AREA = "other_area"
    SEVERAL = "several"
    CORRECTED = "corrected"
    IMPORTED = "imported"
    PLACEHOLDER_SPACING = "placeholder_spacing"
    SENSOR_SPACING = "sensor_spacing"


class Decision(StrEnum):
    """What a reviewer has concluded about a photo."""

    ACCEPTED = "accepted"
    NO_LESION = "no_lesion"
    REJECTED = "rejected"


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    UNUSED = "unused"


class Product(StrEnum):
    """What a photo can have in a results folder beside its mask."""

    OVERLAY = "overlay"
    PDF = "pdf"
    DICOM = "dicom"
    PROBABILITY = "probability"
    CROPS = "crops"


def status_of(reasons: tuple[Reason, ...]) -> Status:
    """`reasons` are the doubts about an outline."""
    if Reason.NOTHING_FOUND in reasons:
        return Status.NO_LESION
    return Status.REVIEW if reasons else Status.OK


def photo_reasons(lesions: list[tuple[Reason, ...]]) -> tuple[Reason, ...]:
    """The doubts about a photo, from those about each of its lesions, the largest first."""
    if not lesions:
        return (Reason.NOTHING_FOUND,)
    return lesions[0] + (Reason.SEVERAL,) * (len(lesions) > 1)
