# @package _global_
# For photos from cameras that the training set lacks. It is the built-in model's first stage.
augmentation:
  clean_share: 0.0
trainer:
  max_epochs: 14
