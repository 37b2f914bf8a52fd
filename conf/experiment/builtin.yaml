# @package _global_
# The built-in model: lesionseg train isic2017 isic2016 experiment=builtin
trainer:
  max_epochs: 60
