defaults:
  - folder
  - _self_

# The paper's 1816/260/518 split of the training images, even when the official test set is there.
paper_split: false
