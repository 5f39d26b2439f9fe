"""Runs a bundle's weights in PyTorch: on CUDA in use, and on the CPU in tests."""

import threading
from collections.abc import Sequence

import numpy as np
import torch

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.inference.bundle import Bundle, Role, weights_path
from maizewatch.inference.networks import catalog
from maizewatch.inference.runtimes import GPU_BATCH, Network


class TorchRuntime:
    batch_size = GPU_BATCH

    def __init__(self, device: str) -> None:
        self.name = f"torch on {device}"
        self._device = torch.device(device)
        self._turn = threading.Lock()  # one batch at a time bounds the GPU's memory

    def load(self, bundle: Bundle, role: Role) -> Network:
        architecture = bundle.manifest.card(role).architecture
        network = catalog.ServedNetwork(
            catalog.load(architecture, weights_path(bundle.folder, role))
        )
        network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        def run(images: Sequence[Pixels]) -> list[list[Floats]]:
            batch = torch.from_numpy(np.stack(images))
            with self._turn, torch.inference_mode():
                outputs = [output.cpu().numpy() for output in network(batch.to(self._device))]
            return [list(own) for own in zip(*outputs, strict=True)]

        return run
