# Splits that the data lacks are drawn with this seed, whatever the training seed is.
split_seed: 0
val_share: 0.1
