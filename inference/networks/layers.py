"""Building blocks that the detectors share."""

import torch
from torch import Tensor, nn


def conv_norm(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    *,
    stride: int = 1,
    groups: int = 1,
    activation: nn.Module | None = None,
) -> nn.Sequential:
    """Convolution, batch normalisation and activation. Only the stride changes the size."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        activation or nn.Identity(),
    )


def downsample(inputs: int, outputs: int) -> nn.Sequential:
    """The detector paper's "Conv" module."""
    return conv_norm(inputs, outputs, 3, stride=2, activation=nn.SiLU(inplace=True))


def cbl(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    """The detector paper's "CBL" module."""
    return conv_norm(inputs, outputs, kernel, activation=nn.LeakyReLU(0.1, inplace=True))


def upsample_onto(coarse: Tensor, fine: Tensor) -> Tensor:
    """Double the size of `coarse` and stack it on `fine`."""
    return torch.cat([nn.functional.interpolate(coarse, scale_factor=2.0), fine], dim=1)


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.branch(x)
        return x + change


class CrossStagePartial(nn.Module):
    """Half of the channels pass through `depth` blocks, and half go round them.

    With `residual` it is the backbone's CSP1-X, and without it the neck's CSP2-X.
    """

    def __init__(self, inputs: int, outputs: int, depth: int = 1, *, residual: bool) -> None:
        super().__init__()
        half = outputs // 2
        block = Residual if residual else nn.Sequential
        self.through = nn.Sequential(
            cbl(inputs, half), *(block(cbl(half, half), cbl(half, half, 3)) for _ in range(depth))
        )
        self.round = cbl(inputs, half)
        self.merge = cbl(2 * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        merged: Tensor = self.merge(torch.cat([self.through(x), self.round(x)], dim=1))
        return merged


def box_head(inputs: int, anchors: int) -> nn.Conv2d:
    """Predicts (x, y, width, height, score) for each anchor of each cell."""
    head = nn.Conv2d(inputs, anchors * 5, 1)
    bias = torch.zeros(anchors, 5)
    bias[:, 4] = -4.6  # start at a 1% chance, since nearly every cell is empty
    head.bias = nn.Parameter(bias.flatten())
    nn.init.normal_(head.weight, std=0.01)
    return head
