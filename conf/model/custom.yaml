# @package _global_
# Your own nn.Module: model=custom model.module._target_=mine.Net +model.module.width=8
model:
  name: custom
  size: 192
  module:
    _target_: ???
augmentation:  # It is given no hints, so no sample is spent on them.
  box_share: 0.0
  click_share: 0.0
  correction_share: 0.0
optimiser:
  algorithm:
    lr: 1.0e-3
