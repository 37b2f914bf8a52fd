# @package _global_
# A further training of the built-in model, for use with `--from builtin` and `--teacher`.
augmentation:
  box_share: 0.17
  click_share: 0.17
  prompt_drift: 0.2
loss:
  teacher_share: 0.5
optimiser:
  algorithm:
    lr: 2.5e-3
trainer:
  max_epochs: 30
