"""BCE + Dice on the final and the supervised outputs, plus the edge losses."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F

from lesionseg.nets.network import Prediction

DICE_SMOOTHING = 0.003
"""As a share of the picture. With less, a false outline on bare skin gets almost no gradient."""


@dataclass(frozen=True)
class SegmentationLoss:
    """The fields are the weights of the terms: see `conf/loss`."""

    bce: float
    final: float
    sides: Sequence[float]
    edge: float
    teacher_share: float

    def __call__(self, prediction: Prediction, targets: Tensor, taught: Tensor) -> Tensor:
        """`targets` and the teachers' mean probability `taught` are (B, 1, H, W)."""
        soft = targets.lerp(taught, self.teacher_share)
        # Without supervised side outputs the final one takes their weight.
        weights = [self.final, *self.sides] if prediction.side_logits else [1.0]
        outputs = zip(weights, [prediction.logits, *prediction.side_logits], strict=True)
        terms = [w * self._region(logits.float(), _at_scale(soft, logits)) for w, logits in outputs]
        for logits in prediction.edge_logits:
            edges = _morphological_gradient((_at_scale(targets, logits) > 0.5).float())
            terms.append(self.edge * F.binary_cross_entropy_with_logits(logits.float(), edges))
        return sum(terms[1:], terms[0])

    def _region(self, logits: Tensor, targets: Tensor) -> Tensor:
        smooth = DICE_SMOOTHING * logits[0].numel()
        found, picture = logits.sigmoid(), (1, 2, 3)
        shared, total = (found * targets).sum(picture), (found + targets).sum(picture)
        dice = ((2 * shared + smooth) / (total + smooth)).mean()
        return self.bce * F.binary_cross_entropy_with_logits(logits, targets) + 1 - dice


def _at_scale(targets: Tensor, logits: Tensor) -> Tensor:
    factor = targets.shape[-1] // logits.shape[-1]
    return targets if factor == 1 else F.avg_pool2d(targets, factor)


def _morphological_gradient(masks: Tensor) -> Tensor:
    return F.max_pool2d(masks, 3, 1, 1) + F.max_pool2d(-masks, 3, 1, 1)
