# @package _global_
# The built-in model's second stage, for use with --from and --teacher.
augmentation:
  box_share: 0.17
  click_share: 0.17
  clean_share: 0.0
  prompt_drift: 0.2
loss:
  teacher_share: 0.5
optimiser:
  algorithm:
    lr: 2.5e-3
trainer:
  max_epochs: 30
tighten: 0.6  # Taken off the exported logits, since outlines on camera photos run wide.
