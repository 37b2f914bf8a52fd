"""What the page is told about a case."""

from typing import Any

from lesionseg.errors import LesionsegError
from lesionseg.exports import wording
from lesionseg.geometry import Array
from lesionseg.results.draft import Draft
from lesionseg.results.entry import Entry
from lesionseg.scale import ScaleSource


def key_of(name: str) -> str:
    """A case's name as it can stand in an address."""
    return name.encode(errors="surrogatepass").hex()


def name_of(key: str) -> str:
    try:
        return bytes.fromhex(key).decode(errors="surrogatepass")
    except ValueError as error:
        raise LesionsegError("This review has no such case.") from error


def queue_item(entry: Entry) -> dict[str, Any]:
    return {
        "key": key_of(entry.name),
        "image": entry.image,
        "decision": entry.decision,
        "gone": entry.photo.gone,
        "picture": entry.photo.file_hash[:12],
        **wording.verdict(entry)._asdict(),
    }


def flat(lines: list[Array]) -> list[list[float]]:
    return [line.round(1).ravel().tolist() for line in lines]


def case_view(draft: Draft, problem: str = "") -> dict[str, Any]:
    """Without its photo a case shows no outline. It can still be rejected or removed."""
    entry = draft.entry
    lesions = [
        description._asdict() | {"outline": flat(draft.regions[description.number].borders)}
        for description in wording.describe(entry)
    ]
    return queue_item(entry) | {
        "revision": entry.revision,
        "size": draft.photo and entry.photo.size,
        "lesions": lesions,
        "largest": entry.lesions[0].number if entry.lesions else None,
        "scale": wording.scale_text(entry) if entry.has_mask else "",
        "marks": entry.scale.marks if entry.scale else [],
        "can_confirm": bool(entry.scale and entry.scale.source is ScaleSource.READ),
        "can_share": bool(entry.scale and entry.scale.source is not ScaleSource.SHARED),
        "can_undo": entry.is_reviewed,
        "can_redo": bool(entry.redo),
        "warnings": [*wording.warnings_of(entry), *filter(None, [problem])],
    }
