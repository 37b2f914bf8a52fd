box_share: 0.4  # Of samples that get their mask's box as a hint...
box_error: 0.05  # ...with each side off by up to this share of the box.
bare_share: 0.0  # Of samples that are a crop of bare skin.
close_up_share: 0.0  # Of samples that are a crop round the lesion, zoomed like bare skin.
geometry:
  - _target_: albumentations.D4
appearance: []
