"""Not in the paper: a correction at stride 2, for the notches that stride 4 rounds off."""

from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.nets.network import resize_like

WIDTH = 16


class Detail(nn.Module):
    """Decoder (B, C, H/2, W/2) and encoder (B, C', H, W) features -> logits (B, 1, H, W) to add."""

    def __init__(self, decoder_channels: int, encoder_channels: int) -> None:
        super().__init__()
        self.coarse = nn.Conv2d(decoder_channels, WIDTH, 1)
        self.fine = nn.Sequential(
            nn.Conv2d(encoder_channels, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH)
        )
        self.head = nn.Conv2d(WIDTH, 1, 1)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.head(F.relu(resize_like(self.coarse(coarse), fine) + self.fine(fine)))
