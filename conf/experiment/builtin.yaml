# @package _global_
# The last step of the built-in model, which starts from a run of the default recipe and has
# teachers. docs/model-card.md has the commands.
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
quantise: false
