"""The default leaf classifier: the first half of DINOv2, with a head that looks at the lesions.

In public data the camera and the background give the class away. So the head asks its questions
in turn, and gives each only the evidence that bears on it.
"""

from typing import Any

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from maizewatch.core.diagnosis import Diagnosis

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
BLOCKS = 6  # of 12. Cross-validated on field photos, the later ones named lesions no better
FROZEN_BLOCKS = 3
SIZE_PX, PATCH_PX = 224, 14
CLEAREST_PATCHES = 3
DROP_PATH = 0.1


class LesionVit(nn.Module):
    """Returns log-probabilities in `Diagnosis` order, features, and patches' lesion logits."""

    mean: Tensor
    std: Tensor

    def __init__(self, *, download: bool) -> None:
        super().__init__()
        depth = 12 if download else BLOCKS
        drop_path = DROP_PATH * (depth - 1) / (BLOCKS - 1)  # timm's is that of the last block
        vit: Any = timm.create_model(
            BACKBONE, pretrained=download, img_size=SIZE_PX, depth=depth, drop_path_rate=drop_path
        )
        vit.blocks = vit.blocks[:BLOCKS]
        self.backbone: Any = vit
        config = timm.get_pretrained_cfg(BACKBONE)
        for statistic in ("mean", "std"):
            values = torch.tensor(getattr(config, statistic)).view(1, 3, 1, 1)
            self.register_buffer(statistic, values, persistent=False)
        self.head = _Head(vit.embed_dim)
        self.scene_features: int = vit.embed_dim

    def early_layers(self) -> list[nn.Module | nn.Parameter]:
        """The edge and texture filters, which cost the most to train and gain the least."""
        vit = self.backbone
        return [vit.patch_embed, vit.cls_token, vit.pos_embed, *vit.blocks[:FROZEN_BLOCKS]]

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        tokens = self.backbone.forward_features((images - self.mean) / self.std)
        with torch.autocast(images.device.type, enabled=False):
            logits, features, lesions = self.head(tokens[:, 1:].float())
        return logits, features, lesions.unflatten(1, (SIZE_PX // PATCH_PX, -1))


class _Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates = nn.Sequential(nn.Linear(width, 96), nn.GELU(), nn.Linear(96, 2))
        self.dropout = nn.Dropout(0.1)
        self.subject = nn.Linear(width, 3)
        self.armyworm = nn.Linear(2 * width, 1)
        self.fungus = nn.Linear(2 * width, 3)
        self.telltales = nn.Sequential(nn.Linear(width, 128), nn.GELU(), nn.Linear(128, 3))

    def forward(self, patches: Tensor) -> tuple[Tensor, ...]:
        patches = self.norm(patches)  # (batch, patches, width)
        lesions, feeding = self.gates(patches).unbind(-1)
        lesions = 2 * lesions - 3  # most patches have none
        of_lesions = self.dropout(_pooled(patches, lesions.sigmoid() + 0.005))
        of_feeding = self.dropout(_pooled(patches, feeding.softmax(1)))
        overall = patches.mean(1)

        maize, not_maize, no_leaf = self.subject(overall).log_softmax(1).unbind(1)
        eaten = self.armyworm(torch.cat([of_feeding, of_lesions], 1))[:, 0]
        spotted = _clearest(lesions)
        # One blight lesion among fifty gray spots is lost in their average.
        fungi = self.fungus(torch.cat([of_lesions, self.dropout(overall)], 1))
        blight, spot, rust = (fungi + _clearest(self.telltales(patches))).log_softmax(1).unbind(1)

        uneaten = maize + _log_sigmoid(-eaten)
        fungal = uneaten + _log_sigmoid(spotted)
        chances = {
            Diagnosis.HEALTHY: uneaten + _log_sigmoid(-spotted),
            Diagnosis.NORTHERN_LEAF_BLIGHT: fungal + blight,
            Diagnosis.GRAY_LEAF_SPOT: fungal + spot,
            Diagnosis.RUST: fungal + rust,
            Diagnosis.FALL_ARMYWORM: maize + _log_sigmoid(eaten),
            Diagnosis.NOT_MAIZE: not_maize,
            Diagnosis.UNSURE: no_leaf,
        }
        logits = torch.stack([chances[diagnosis] for diagnosis in Diagnosis], 1)
        return logits, torch.cat([of_lesions, of_feeding, overall], 1), lesions


def _pooled(patches: Tensor, weights: Tensor) -> Tensor:
    return (patches * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)


def _clearest(logits: Tensor) -> Tensor:
    return logits.topk(CLEAREST_PATCHES, dim=1).values.mean(1)


def _log_sigmoid(logits: Tensor) -> Tensor:
    return -F.softplus(-logits)  # the exporter writes logsigmoid in a form that underflows
