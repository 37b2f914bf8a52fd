"""A lesion's change between visits, in words and as the rows of `changes.csv`."""

import math

from lesionseg.change.verdict import Obstacle, Verdict
from lesionseg.results.series import Pair, Series

COLUMNS = [
    "lesion",
    "earlier",
    "later",
    "days",
    "area_ratio",
    "area_ratio_low",
    "area_ratio_high",
    "verdict",
    "reason",
]
LABELS = {
    Verdict.LARGER: "Larger",
    Verdict.SMALLER: "Smaller",
    Verdict.NO_CLEAR_CHANGE: "No clear change",
    Verdict.NOT_COMPARABLE: "Not comparable",
}
OBSTACLES = {
    Obstacle.NO_OUTLINE: "One of the photos has no outline.",
    Obstacle.GONE: "One of the photos is no longer where it was.",
    Obstacle.OBLONG_PIXELS: "One of the photos has pixels that are not square.",
    Obstacle.NOT_ALIGNED: (
        "The skin round the lesion could not be matched. If the photos do show one lesion, align "
        "them by hand in review."
    ),
    Obstacle.ELSEWHERE: "Once the photos are aligned, their outlines are in different places.",
    Obstacle.CUT: "Too much of the lesion lies outside one of the photos.",
    Obstacle.UNSURE: "The outlines or their alignment are too unsure. Check them in review.",
}
CAPTION = (
    "From the left: the earlier photo with its outline in yellow, the later one with its outline "
    "in cyan, and both outlines on the later photo. Only the area is compared, not colour or "
    "structure."
)


def label(pair: Pair) -> str:
    return LABELS[pair.change.verdict]


def heading(pair: Pair) -> str:
    earlier, later = (
        f"{v.image} ({v.day})" if v.day else v.image for v in (pair.earlier, pair.later)
    )
    return f"{earlier} to {later}"


def reason(pair: Pair) -> str:
    change = pair.change
    if change.obstacle or change.ratio is None:
        sentences = [OBSTACLES[change.obstacle or Obstacle.NOT_ALIGNED]]
    else:
        low, high = (f"{end - 1:+z.0%}" for end in change.interval)
        sentences = [
            f"The area changed by {change.ratio - 1:+z.0%} (95% interval {low} to {high})."
        ]
        if change.verdict is Verdict.NO_CLEAR_CHANGE:
            most, least = (math.ceil(100 * abs(end - 1)) for end in change.interval[::-1])
            sentences.append(
                f"Growth of up to {most}%, or shrinking of up to {least}%, could have been missed."
            )
    if pair.by_hand:
        sentences.append("The photos were aligned by hand.")
    if pair.days is None:
        sentences.append("They have no dates, and are taken in the order of their names.")
    return " ".join(sentences)


def change_rows(series: Series) -> list[dict[str, object]]:
    rows = []
    for pair in series.pairs:
        change = pair.change
        figures = (change.ratio, *change.interval) if change.ratio else (None,) * 3
        cells = series.lesion, pair.earlier.image, pair.later.image, pair.days, *figures
        rows.append(dict(zip(COLUMNS, (*cells, change.verdict, reason(pair)), strict=True)))
    return rows
