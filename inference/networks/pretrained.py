"""A leaf classifier on a timm backbone that was pretrained on ImageNet."""

import timm
import torch
from torch import Tensor, nn


class PretrainedClassifier(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, classes: int, *, download: bool) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            name, pretrained=download, num_classes=classes, drop_rate=0.2
        )
        config = timm.get_pretrained_cfg(name)
        for statistic in ("mean", "std"):
            values = torch.tensor(getattr(config, statistic)).view(1, 3, 1, 1)
            self.register_buffer(statistic, values, persistent=False)

    def early_layers(self) -> list[nn.Module]:
        """The edge and texture filters, which cost the most to train and gain the least."""
        names = ("conv_stem", "bn1", "blocks.0", "blocks.1", "blocks.2")
        return [self.backbone.get_submodule(name) for name in names]

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.backbone((images - self.mean) / self.std)
        return logits
