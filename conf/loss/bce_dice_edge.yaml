_target_: lesionseg.training.fit.loss.SegmentationLoss
bce: 0.5
final: 0.6
sides: [0.2, 0.1, 0.1]  # Finest first.
edge: 0.1  # For each edge map. 0 switches the edge loss off.
teacher_share: 0.7  # Of the target, with --teacher.
