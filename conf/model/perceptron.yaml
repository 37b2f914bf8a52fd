# One linear layer on each pixel's colour: the floor that any network must beat.
name: perceptron
size: 160
pretrained: false
