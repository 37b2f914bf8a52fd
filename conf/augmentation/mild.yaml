# Whole photos only, with no box: all of a short run then goes into the outline.
defaults:
  - strong
  - _self_

box_share: 0.0
bare_share: 0.0
close_up_share: 0.0
appearance:
  - _target_: albumentations.RandomBrightnessContrast
