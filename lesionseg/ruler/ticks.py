"""Counting the ticks along a row, and finding which of them are the longer ones."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lesionseg.geometry import Array, Image
from lesionseg.ruler.rows import FAINTEST, Row

FEWEST_TICKS = 9
FINEST_PITCH = 2.8
"""In pixels. Closer ticks blur into one another."""
LONGER = 1.2
"""A long tick is at least this many times the length of the next kind."""


class Strip:
    """The picture along a row, turned so that the ticks stand upright."""

    def __init__(self, image: Image, row: Row) -> None:
        self.direction, self.middle = row.direction, int(4 * row.tick + 12)
        margin = 0.35 * row.length + 10
        self.origin = row.start - row.direction * complex(margin, self.middle)
        d, o = self.direction, self.origin
        self.image = cv2.warpAffine(
            image,
            np.array([[d.real, -d.imag, o.real], [d.imag, d.real, o.imag]]),
            (int(row.length + 2 * margin), 2 * self.middle + 1),
            flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        self.grey = cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY)
        # Dark against what lies left and right, which leaves out the baseline.
        self.upright = cv2.morphologyEx(self.grey, cv2.MORPH_BLACKHAT, np.ones((1, 9), np.uint8))
        self.lines = [self.middle + round(share * row.tick) for share in (0, -0.3, 0.3, -0.6, 0.6)]

    def in_picture(self, x: Array, y: float) -> Array:
        return self.origin + self.direction * (x + 1j * y)


@dataclass(frozen=True, eq=False)
class Ticks:
    """Evenly spaced ticks of a strip, all crossed by the line at `y`."""

    strip: Strip
    y: int
    x: Array
    numbers: Array
    """Of each, counting any that are hidden."""

    @property
    def pitch(self) -> float:
        return float((self.x[-1] - self.x[0]) / self.count)

    @property
    def count(self) -> int:
        """Of the steps from the first to the last."""
        return int(self.numbers[-1])

    @cached_property
    def profiles(self) -> Array:
        """(ticks, height): how dark each tick is along its length, from 0 to 1."""
        widened = cv2.dilate(self.strip.upright, np.ones((1, 3 if self.pitch > 6 else 1), np.uint8))
        profiles = widened[:, np.rint(self.x).astype(int)].T.astype(np.float32)
        usual = float(np.median(profiles[:, self.y - 1 : self.y + 2].max(1)))
        return (profiles / max(usual, 1)).clip(0, 1)

    @property
    def is_printed(self) -> bool:
        """Whether they are more even, and stand out more, than the grain of skin or cloth does."""
        fitted = np.polyval(np.polyfit(self.numbers, self.x, 2), self.numbers)
        if np.percentile(np.abs(self.x - fitted), 75) > 0.17 + 0.02 * self.pitch:
            return False
        line = self.strip.upright[self.y - 1 : self.y + 2].mean(0)
        at = line[np.rint(self.x).astype(int)]
        between = line[np.rint(self.x[:-1] + self.pitch / 2).astype(int)]
        return bool(np.median(at) > max(FAINTEST, 4 * np.percentile(between, 70)))

    def extent(self, chosen: Array) -> tuple[int, int]:
        """The rows that the chosen ticks usually span."""
        usual = cv2.blur(self.profiles[chosen].mean(0)[None], (3, 1))[0]
        gaps = (
            np.flatnonzero(
                np.pad(usual < 0.4 * usual[self.y - 1 : self.y + 2].max(), 1, constant_values=True)
            )
            - 1
        )
        return int(gaps[gaps < self.y].max()) + 1, int(gaps[gaps > self.y].min())

    def length(self, chosen: Array) -> int:
        top, bottom = self.extent(chosen)
        return bottom - top

    def longer(self, period: int, among: Array) -> Array | None:
        """Every `period`th of `among`, if those and no others stand out by their length."""
        steps = self.numbers - self.numbers[among][0]
        unit = int(np.gcd.reduce(steps[among])) or 1
        groups = [among & (steps // unit % period == phase) for phase in range(period)]
        groups = [group for group in groups if group.any()]
        if len(groups) < period - period // 5:
            return None
        lengths = np.array([self.length(group) for group in groups])
        best, others = groups[lengths.argmax()], np.sort(lengths)[:-1]
        stands_out = lengths.max() >= max(LONGER * np.median(others), np.median(others) + 1.5)
        alone = others[-1] - np.median(others) < 0.6 * (lengths.max() - np.median(others))
        if not (stands_out and alone and best.sum() >= 2):
            return None
        # Chance can lengthen a group's mean, but not nearly every tick of it.
        (top, bottom), (inner_top, inner_bottom) = self.extent(best), self.extent(among & ~best)
        beyond = self.profiles[:, np.r_[top:inner_top, inner_bottom:bottom]].sum(1)
        usual = np.percentile(beyond[among & ~best], 75)
        return (
            best if (beyond[best] > max(usual, 0.25 * beyond[best].mean())).mean() >= 0.75 else None
        )


def find_ticks(strip: Strip) -> Iterator[Ticks]:
    for y in strip.lines:
        profile = strip.upright[y - 1 : y + 2].mean(0)
        left, centre, right = profile[:-2], profile[1:-1], profile[2:]
        peaks = np.flatnonzero((centre > left) & (centre >= right) & (centre > 4))
        if len(peaks) < FEWEST_TICKS:
            continue
        peaks = peaks[centre[peaks] > 0.25 * np.sort(centre[peaks])[-FEWEST_TICKS + 2]]
        curve = (left + right - 2 * centre)[peaks]
        x = peaks + 1 + (left - right)[peaks] / (2 * curve)
        chain = _longest_chain(x, centre[peaks])
        if chain and (ticks := Ticks(strip, y, *chain)).is_printed:
            yield ticks


def _longest_chain(x: Array, heights: Array) -> tuple[Array, Array] | None:
    """The most peaks that are evenly spaced, though the spacing may drift."""
    best, best_score = None, FEWEST_TICKS - 2.5
    strong = x[heights > 0.5 * np.sort(heights)[-min(FEWEST_TICKS - 2, len(x))]]
    for peaks in (x, strong) if len(strong) < len(x) else (x,):
        gaps = np.diff(peaks)
        if len(gaps) < 5:
            continue
        runs = np.lib.stride_tricks.sliding_window_view(gaps, 3)
        even = np.flatnonzero(
            (np.ptp(runs, axis=1) < 0.06 * runs.mean(1) + 0.9) & (runs.mean(1) > FINEST_PITCH)
        )
        covered = -np.inf
        for start in even:
            if peaks[start] < covered:
                continue
            places, numbers = _chain(x, peaks[start], runs[start].mean())
            covered = places[-1]
            between = (x > places[0]) & (x < places[-1]) & ~np.isin(x, places)
            rivals = (heights[between] > 0.6 * np.median(heights[np.isin(x, places)])).sum()
            score = 2 * len(places) - (numbers[-1] + 1) - 0.7 * rivals
            if score > best_score and len(places) >= max(FEWEST_TICKS, 0.75 * numbers[-1]):
                best, best_score = (places, numbers), score
    return best


def _chain(x: Array, first: float, pitch: float) -> tuple[Array, Array]:
    found, peaks = {0: first}, x.tolist()
    for sign in (1, -1):
        number, place, step, missed = 0, first, pitch, 0
        while missed < 3:
            number, place = number + sign, place + sign * step
            index = bisect.bisect(peaks, place)
            nearest = min(peaks[max(index - 1, 0) : index + 1], key=lambda peak: abs(peak - place))
            if abs(error := nearest - place) <= 0.06 * step + 0.7:
                found[number], missed = nearest, 0
                place, step = place + 0.6 * error, step + sign * 0.12 * error
            else:
                missed += 1
    numbers = sorted(found)
    # A stray mark beyond a gap is no part of the ruler.
    while len(numbers) > 2 and numbers[1] - numbers[0] > 1:
        numbers = numbers[1:]
    while len(numbers) > 2 and numbers[-1] - numbers[-2] > 1:
        numbers = numbers[:-1]
    return np.array([found[number] for number in numbers]), np.array(numbers) - numbers[0]
