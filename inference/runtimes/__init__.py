"""What runs a bundle's networks: OpenVINO on CPUs, and torch on CUDA."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from typing import Protocol

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.core.errors import MaizewatchError
from maizewatch.core.settings import Device
from maizewatch.inference.bundle import Bundle, Role

# Frames at a time. On a CPU a batch saves only overhead, and each core has its own.
CPU_BATCH, GPU_BATCH = 2, 16

Network = Callable[[Sequence[Pixels]], list[list[Floats]]]
"""From images of one size to the outputs for each. Safe to call from several threads."""


class Runtime(Protocol):
    name: str
    batch_size: int

    def load(self, bundle: Bundle, role: Role) -> Network: ...


def choose_runtime(device: Device, threads: int) -> Runtime:
    """Imports only the runtime that it picks, so that the CPU needs no torch."""
    if count_gpus(device):
        from maizewatch.inference.runtimes.on_torch import TorchRuntime

        return TorchRuntime("cuda")
    from maizewatch.inference.runtimes.on_openvino import OpenVinoRuntime

    return OpenVinoRuntime(threads)


def count_gpus(device: Device) -> int:
    """How many GPUs this setting allows. It is an error to ask for CUDA and have none."""
    if device is Device.CPU:
        return 0
    count = 0
    if _has_cuda_driver() and all(importlib.util.find_spec(name) for name in ("torch", "timm")):
        import torch

        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device is Device.CUDA and not count:
        raise MaizewatchError(
            "--device cuda: no usable GPU; it needs an NVIDIA driver and the `cuda` extra"
        )
    return count


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _has_cuda_driver() -> bool:
    # Asking torch would cost seconds at each start on machines without a GPU.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
