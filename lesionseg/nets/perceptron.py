"""The floor: each pixel is judged by its own colour alone."""

from torch import Tensor, nn

from lesionseg.nets.network import PLANES, Network, Prediction, pool

GAIN = 30
"""Adam moves a weight by about the learning rate a step, too little for so few to reach a logit."""


class Perceptron(Network):
    """One linear layer on a pixel's three colours and its hints."""

    def __init__(self, size: int, pretrained: bool) -> None:
        super().__init__(size)
        if pretrained:
            raise ValueError("A perceptron has no pretrained weights. Set model.pretrained=false.")
        self.layer = nn.Conv2d(PLANES, 1, 1)
        for weight in self.parameters():
            weight.data /= GAIN

    def predict(self, planes: Tensor) -> Prediction:
        return Prediction(GAIN * self.layer(planes).float(), pool([planes[:, :3]]))
