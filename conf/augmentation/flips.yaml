box_share: 0.4  # Of samples that get their mask's box as a hint...
box_error: 0.05  # ...with each side off by up to this share of the box.
click_share: 0.0  # Of samples that get clicks.
correction_share: 0.0  # Of samples that get a click where the model is most wrong.
prompt_drift: 0.0  # How far a faint lesion's mask may move with its prompt, as a share of its span.
clean_share: 0.0  # Of samples that get the geometry alone. The shares below are of the others.
bare_share: 0.0  # Of samples that are a crop of bare skin.
close_up_share: 0.0  # Of samples that are a crop round the lesion, zoomed like bare skin.
wide_share: 0.0  # Of samples whose lesion is made small, on a wide stretch of skin.
pair_share: 0.0  # Of samples that are two photos side by side.
plain_share: 0.0  # Of samples that are a drawn, even mole.
geometry:
  - _target_: albumentations.D4
appearance: []
