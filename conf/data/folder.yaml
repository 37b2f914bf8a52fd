# Splits that the data lacks are drawn with this seed, whatever the training seed is.
split_seed: 0
val_share: 0.1
# Each DATA's share of the samples, in their order, such as [2,1]. With null, every case counts alike.
weights: null
# With a number of folds, the run validates on the one numbered `fold`. --folds sets both.
folds: null
fold: 0
