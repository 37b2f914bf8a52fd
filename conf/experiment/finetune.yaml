# @package _global_
# What --from uses by default: small steps, so that a few cases do not undo what the model knows.
augmentation:
  clean_share: 0.0
optimiser:
  algorithm:
    lr: 2.0e-5
  freeze_statistics: true
trainer:
  batch_size: 8
  max_epochs: 20
