"""The training loop, in plain PyTorch. It runs alone, or as one data-parallel worker."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
import torch.distributed as dist
from safetensors.torch import load_file, save_file
from torch import nn
from torch.utils.data import DataLoader

from maizewatch.inference.networks import catalog
from maizewatch.inference.networks.pretrained import PretrainedClassifier
from maizewatch.training.data.collection import Collection, Split
from maizewatch.training.data.samples import DrawnSamples
from maizewatch.training.recipes import RECIPES, Batch

WEIGHTS_FILE = "weights.safetensors"
_STATE_FILE = "state.pt"
WARM_UP_SHARE = 0.03


@dataclass(frozen=True)
class Plan:
    architecture: str
    data: Path
    epochs: int
    epoch_size: int  # samples are drawn afresh without end, so an epoch is a number of them
    seed: int = 0


@dataclass(frozen=True)
class Progress:
    epoch: int
    train_loss: float
    val_loss: float


class Trainer:
    def __init__(self, plan: Plan, initial_weights: Path, device: torch.device) -> None:
        cv2.setNumThreads(0)  # the cores are torch's
        torch.manual_seed(plan.seed)
        self._plan, self._recipe, self._device = plan, RECIPES[plan.architecture], device
        self._rank, self._workers = (
            (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        )
        self._steps_per_epoch = math.ceil(
            plan.epoch_size / (self._recipe.batch_size * self._workers)
        )
        self._train_samples, self._val_samples = self._samples("train"), self._samples("val")
        self._epoch = 0

        self._network = catalog.build(plan.architecture)
        self._network.load_state_dict(load_file(initial_weights))
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if isinstance(self._network, PretrainedClassifier):
            for layer in self._network.early_layers():
                layer.requires_grad_(False).eval()
        self._average = copy.deepcopy(self._network).eval()
        self._learned = [p for p in self._network.parameters() if p.requires_grad]
        self._optimiser = torch.optim.AdamW(
            [
                {"params": [p for p in self._learned if p.ndim > 1], "weight_decay": 0.05},
                {"params": [p for p in self._learned if p.ndim <= 1], "weight_decay": 0.0},
            ],
            fused=True,
        )

    def epochs(self) -> Iterator[Progress]:
        """Train for the epochs that remain, pausing after each."""
        while self._epoch < self._plan.epochs:
            train_loss = self._train_epoch()
            self._epoch += 1
            yield Progress(self._epoch, train_loss, self._val_loss())

    def save(self, folder: Path) -> None:
        """Write the averaged weights, which are the result, and all that resuming needs."""
        save_weights(self._average, folder / WEIGHTS_FILE)
        state = {"network": self._network.state_dict(), "optimiser": self._optimiser.state_dict()}
        torch.save({"epoch": self._epoch, **state}, folder / _STATE_FILE)

    def resume(self, folder: Path) -> None:
        self._average.load_state_dict(load_file(folder / WEIGHTS_FILE))
        state = torch.load(folder / _STATE_FILE, map_location=self._device, weights_only=True)
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._epoch = state["epoch"]

    def _train_epoch(self) -> float:
        steps = range(
            self._epoch * self._steps_per_epoch, (self._epoch + 1) * self._steps_per_epoch
        )
        total_steps = self._plan.epochs * self._steps_per_epoch
        total = torch.zeros((), device=self._device)
        for step, batch in zip(steps, self._batches(self._train_samples, steps), strict=True):
            for group in self._optimiser.param_groups:
                group["lr"] = self._recipe.learning_rate * _schedule((step + 0.5) / total_steps)
            loss = self._loss(self._network, batch)
            self._optimiser.zero_grad()
            loss.backward()
            self._share_gradients()
            nn.utils.clip_grad_norm_(self._learned, 5.0)
            self._optimiser.step()
            self._update_average(weight=max(10 / (step + 10), 20 / total_steps))
            total += loss.detach()
        return total.item() / len(steps)

    @torch.no_grad()
    def _val_loss(self) -> float:
        steps = range(math.ceil(self._steps_per_epoch / 16))
        batches = self._batches(self._val_samples, steps)
        return sum(self._loss(self._average, batch).item() for batch in batches) / len(steps)

    def _loss(self, network: nn.Module, batch: Batch) -> torch.Tensor:
        # Weights that the adversarial passes cast without gradients must not be reused.
        mixed = _has_bfloat16(self._device)
        with torch.autocast(self._device.type, torch.bfloat16, mixed, cache_enabled=False):
            return self._recipe.loss(network, batch)

    def _share_gradients(self) -> None:
        # By hand, because DistributedDataParallel does not allow the adversarial loss's
        # extra passes. These networks are small enough for one message.
        if self._workers > 1:
            gradients = [p.grad for p in self._learned if p.grad is not None]
            flat = torch.cat([gradient.flatten() for gradient in gradients]) / self._workers
            dist.all_reduce(flat)
            parts = flat.split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view(gradient.shape))

    @torch.no_grad()
    def _update_average(self, weight: float) -> None:
        latest = self._network.state_dict()
        for name, average in self._average.state_dict().items():
            if average.is_floating_point():
                average.lerp_(latest[name], min(weight, 1.0))

    def _samples(self, split: Split) -> DrawnSamples:
        draw = self._recipe.samples(Collection(self._plan.data), split, self._recipe.sample_size)
        return DrawnSamples(draw, self._plan.seed)

    def _batches(self, samples: DrawnSamples, steps: range) -> Iterator[Batch]:
        """This worker's share of the samples for those steps."""
        size = self._recipe.batch_size
        per_step = size * self._workers
        mine = range(steps.start * per_step + self._rank, steps.stop * per_step, self._workers)
        helpers = torch.get_num_threads() if self._device.type == "cuda" else 0
        for batch in DataLoader(samples, size, sampler=mine, num_workers=helpers):
            yield {name: tensor.to(self._device) for name, tensor in batch.items()}


def save_weights(network: nn.Module, path: Path) -> None:
    save_file({name: value.contiguous() for name, value in network.state_dict().items()}, path)


def _schedule(done: float) -> float:
    """The share of the peak learning rate: a linear rise, then half a cosine."""
    return min(done / WARM_UP_SHARE, 0.01 + 0.99 * (1 + math.cos(math.pi * done)) / 2)


def _has_bfloat16(device: torch.device) -> bool:
    """Where the hardware lacks it, emulated bfloat16 is far slower than single precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
