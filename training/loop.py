"""The training loop, in plain PyTorch. It runs alone, or as one data-parallel worker."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import torch
import torch.distributed as dist
from safetensors.torch import load_file, save_file
from torch import nn
from torch.utils.data import DataLoader

from maizewatch.core.errors import MaizewatchError
from maizewatch.core.models import Epoch
from maizewatch.inference.networks.catalog import to_unit_range
from maizewatch.inference.networks.lesion_vit import LesionVit
from maizewatch.training.data.samples import DrawnSamples
from maizewatch.training.datasets.example import Split
from maizewatch.training.losses.workers import count_workers, mean_over_workers
from maizewatch.training.objectives import Batch, mimicry
from maizewatch.training.plan import Plan, Start

WEIGHTS_FILE = "weights.safetensors"
_STATE_FILE = "state.pt"
WARM_UP_SHARE = 0.03
PRETRAINED_PACE = 0.02  # of the learning rate


class Trainer:
    def __init__(self, plan: Plan, network: nn.Module, device: torch.device) -> None:
        cv2.setNumThreads(0)  # the cores are torch's
        self._plan, self._recipe, self._device = plan, plan.recipe, device
        self._steps_per_epoch = math.ceil(plan.epoch_size / plan.batch_size)
        self._train_samples = self._samples("train")
        has_val = plan.collection.of("val").teaching(self._recipe.role)
        self._val_samples = self._samples("val") if has_val else None
        self.history: list[Epoch] = []

        self._network = copy.deepcopy(network).train()
        self._network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if isinstance(self._network, LesionVit):
            for layer in self._network.early_layers():
                layer.requires_grad_(False)
        self._average = copy.deepcopy(self._network).eval()
        distils = plan.start is Start.LIVE and not plan.corrects
        self._teacher = copy.deepcopy(self._average).requires_grad_(False) if distils else None
        self._learned = {n: p for n, p in self._network.named_parameters() if p.requires_grad}
        self._optimiser = _optimiser(self._learned, plan)

    def epochs(self) -> Iterator[Epoch]:
        """Train for the epochs that remain, pausing after each."""
        for done in range(len(self.history), self._plan.epochs):
            torch.manual_seed(self._plan.seed + done)  # the same whether or not it was resumed
            train_loss = self._train_epoch(done)
            if not math.isfinite(train_loss):
                raise MaizewatchError(f"the loss is not a number in epoch {done + 1}")
            epoch = Epoch(number=done + 1, train_loss=train_loss, val_loss=self._val_loss())
            self.history.append(epoch)
            yield epoch

    def save(self, folder: Path) -> None:
        """Write the averaged weights, which are the result, and all that resuming needs."""
        averaged = self._average.state_dict()
        save_file(
            {name: value.contiguous() for name, value in averaged.items()}, folder / WEIGHTS_FILE
        )
        state = {
            "learned": {name: self._network.state_dict()[name] for name in self._moving()},
            "optimiser": self._optimiser.state_dict(),
            "history": [epoch.model_dump() for epoch in self.history],
        }
        torch.save(state, folder / _STATE_FILE)

    def resume(self, folder: Path) -> None:
        self._average.load_state_dict(load_file(folder / WEIGHTS_FILE))
        state = torch.load(folder / _STATE_FILE, map_location=self._device, weights_only=True)
        self._network.load_state_dict(state["learned"], strict=False)
        self._optimiser.load_state_dict(state["optimiser"])
        self.history = history_in(folder)

    def _train_epoch(self, done: int) -> float:
        steps = range(done * self._steps_per_epoch, (done + 1) * self._steps_per_epoch)
        total_steps = self._plan.epochs * self._steps_per_epoch
        total = torch.zeros((), device=self._device)
        latest, averaged = (
            [state[name] for name in self._moving()]
            for state in (self._network.state_dict(), self._average.state_dict())
        )
        for step, batch in zip(steps, self._batches(self._train_samples, steps), strict=True):
            rate = self._recipe.learning_rate * _schedule((step + 0.5) / total_steps)
            for group in self._optimiser.param_groups:
                group["lr"] = group["pace"] * rate
            loss = self._loss(self._network, batch)
            self._optimiser.zero_grad()
            loss.backward()
            self._share_gradients()
            nn.utils.clip_grad_norm_(self._learned.values(), 5.0, foreach=True)
            self._optimiser.step()
            torch._foreach_lerp_(averaged, latest, min(max(10 / (step + 10), 20 / total_steps), 1))
            total += loss.detach()
        return mean_over_workers(total).item() / len(steps)

    @torch.no_grad()
    def _val_loss(self) -> float | None:
        if self._val_samples is None:
            return None
        steps = range(math.ceil(self._steps_per_epoch / 16))
        losses = [self._loss(self._average, b) for b in self._batches(self._val_samples, steps)]
        return mean_over_workers(torch.stack(losses).mean()).item()

    def _loss(self, network: nn.Module, batch: Batch) -> torch.Tensor:
        # Weights that the adversarial passes cast without gradients must not be reused.
        mixed = has_bfloat16(self._device)
        with torch.autocast(self._device.type, torch.bfloat16, mixed, cache_enabled=False):
            images = to_unit_range(batch["pixels"])
            outputs = network(images)
            loss = self._recipe.objective(network, batch, outputs)
            return loss + mimicry(outputs, self._teacher(images)) if self._teacher else loss

    def _share_gradients(self) -> None:
        # By hand, because DistributedDataParallel does not allow the adversarial loss's
        # extra passes. These networks are small enough for one message.
        if count_workers() > 1:
            gradients = [p.grad for p in self._learned.values() if p.grad is not None]
            flat = torch.cat([gradient.flatten() for gradient in gradients]) / count_workers()
            dist.all_reduce(flat)
            parts = flat.split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view(gradient.shape))

    def _moving(self) -> list[str]:
        """The names of the tensors that training changes."""
        statistics = (name for name, _ in self._network.named_buffers() if ".running_" in name)
        return [*self._learned, *statistics]

    def _samples(self, split: Split) -> DrawnSamples:
        draw = self._recipe.samples(self._plan.collection, split, self._recipe.sample_size)
        return DrawnSamples(draw, self._plan.seed)

    def _batches(self, samples: DrawnSamples, steps: range) -> Iterator[Batch]:
        """This worker's share of the samples for those steps, read as they are needed."""
        size, workers = self._plan.batch_size, count_workers()
        rank = dist.get_rank() if workers > 1 else 0
        mine = range(steps.start * size + rank, steps.stop * size, workers)
        helpers = torch.get_num_threads() if self._device.type == "cuda" else 0
        for batch in DataLoader(samples, size // workers, sampler=mine, num_workers=helpers):
            yield {name: tensor.to(self._device) for name, tensor in batch.items()}


def history_in(checkpoint: Path) -> list[Epoch]:
    state = torch.load(checkpoint / _STATE_FILE, map_location="cpu", weights_only=True)
    return [Epoch.model_validate(epoch) for epoch in state["history"]]


def has_bfloat16(device: torch.device) -> bool:
    """Where the hardware lacks it, emulated bfloat16 is far slower than single precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _optimiser(learned: dict[str, nn.Parameter], plan: Plan) -> torch.optim.Optimizer:
    recipe = plan.recipe
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, weight in learned.items():
        pace = PRETRAINED_PACE if name.startswith("backbone.") else 1
        groups.setdefault((pace, recipe.weight_decay * (weight.ndim > 1)), []).append(weight)
    return torch.optim.Adam(
        [
            {"params": own, "pace": pace, "weight_decay": decay}
            for (pace, decay), own in groups.items()
        ],
        decoupled_weight_decay=recipe.decoupled_decay,
        fused=True,
    )


def _schedule(done: float) -> float:
    """The share of the peak learning rate: a linear rise, then half a cosine."""
    return min(done / WARM_UP_SHARE, 0.01 + 0.99 * (1 + math.cos(math.pi * done)) / 2)
