import torch

from lesionseg.nets.baselines import import_monai
from lesionseg.nets.network import Prediction
from lesionseg.training.fit.loss import DICE_SMOOTHING, SegmentationLoss


def test_the_dice_term_equals_monais_also_on_bare_skin():
    torch.manual_seed(0)
    logits, targets = 3 * torch.randn(3, 1, 16, 16), torch.rand(3, 1, 16, 16).round()
    targets[0] = 0
    smooth = DICE_SMOOTHING * 16 * 16
    theirs = import_monai().losses.DiceLoss(sigmoid=True, smooth_nr=smooth, smooth_dr=smooth)
    ours = SegmentationLoss(bce=0, final=1, sides=[], edge=0, teacher_share=0)
    torch.testing.assert_close(
        ours(Prediction(logits, torch.zeros(3, 1)), targets, targets), theirs(logits, targets)
    )
