# Photos as clinics take them, and every kind of prompt.
defaults:
  - flips
  - _self_

box_share: 0.14
click_share: 0.17
correction_share: 0.125
clean_share: 0.6
bare_share: 0.04
close_up_share: 0.17
wide_share: 0.2
pair_share: 0.02
plain_share: 0.025
geometry:
  - _target_: albumentations.D4
  - _target_: albumentations.Affine
    rotate: [-45, 45]
    scale: [0.7, 1.4]
    translate_percent: [-0.08, 0.08]
    keep_ratio: true
    balanced_scale: true
    mask_interpolation: 1  # Linear
    border_mode: 4  # Mirrored
    p: 0.6
appearance:
  # The skin...
  - {_target_: lesionseg.training.augment.artefacts.Hair, p: 0.1}
  - {_target_: lesionseg.training.augment.artefacts.DarkSkin, p: 0.18}
  - {_target_: lesionseg.training.augment.artefacts.Glints, p: 0.15}
  # ...what lies on it and round it...
  - {_target_: lesionseg.training.augment.props.Ink, p: 0.22}
  - {_target_: lesionseg.training.augment.props.Surroundings, p: 0.35}
  - {_target_: lesionseg.training.augment.props.PaperRuler, p: 0.18}
  # ...the light and the camera...
  - {_target_: lesionseg.training.augment.artefacts.Shading, p: 0.3}
  - {_target_: lesionseg.training.augment.artefacts.Camera, p: 0.65}
  - _target_: albumentations.OneOf
    p: 0.35
    transforms:
      - {_target_: albumentations.GaussianBlur, sigma_limit: [0.4, 1.6]}
      - {_target_: albumentations.Sharpen, alpha: [0.2, 0.7], lightness: [1, 1]}
      - {_target_: albumentations.ImageCompression, quality_range: [30, 90]}
  - {_target_: lesionseg.training.augment.artefacts.Vignette, p: 0.08}
  # ...and what software did afterwards.
  - {_target_: albumentations.ToGray, p: 0.03}
  - {_target_: lesionseg.training.augment.props.Caption, p: 0.05}
  - {_target_: lesionseg.training.augment.props.Frame, p: 0.06}
