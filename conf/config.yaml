defaults:
  - _self_
  - data: folder  # Selected by the first DATA argument.
  - loss: bce_dice_edge
  - augmentation: clinic
  - optimiser: adamw
  - trainer: default
  - logger: csv
  - model: rmmlp  # After the optimiser, which a model may adjust.
  - experiment: null

seed: 0
# Store a ResNet or VGG encoder in INT8 if that costs at most 0.001 Dice on validation.
quantise: true
# Lightning's, such as +callbacks.stop._target_=lightning.pytorch.callbacks.EarlyStopping
callbacks: {}
