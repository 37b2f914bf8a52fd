"""MLP-Mixer (Tolstikhin et al., 2021): the static block that DMMLP is measured against."""

from torch import Tensor, nn


def _mlp(width: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))


class MLPMixer(nn.Module):
    """(B, C, side, side) -> (B, C, side, side). Every picture is mixed by the same matrices."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.token_norm, self.tokens = nn.LayerNorm(channels), _mlp(side**2, 2 * side**2)
        self.channel_norm, self.channels = nn.LayerNorm(channels), _mlp(channels, 2 * channels)

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.flatten(2).transpose(1, 2)
        tokens = tokens + self.tokens(self.token_norm(tokens).transpose(1, 2)).transpose(1, 2)
        tokens = tokens + self.channels(self.channel_norm(tokens))
        return tokens.unflatten(1, x.shape[2:]).permute(0, 3, 1, 2)
