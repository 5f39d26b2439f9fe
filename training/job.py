"""Runs the training loop on Ray Train, with checkpoints. Import it inside `local_cluster`."""

import hashlib
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import ray.train
import torch
import torch.distributed as dist
from ray.train import (
    Checkpoint,
    CheckpointConfig,
    FailureConfig,
    RunConfig,
    ScalingConfig,
    TrainingFailedError,
)
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.util.queue import Queue

from maizewatch.core.errors import MaizewatchError
from maizewatch.training.data.collection import Collection
from maizewatch.training.loop import WEIGHTS_FILE, Plan, Trainer


@dataclass
class _FileStoreConfig(TorchConfig):
    """Workers meet in a file, because torch's own meeting point listens on every interface."""

    meeting_folder: str = ""

    @property
    def backend_cls(self) -> type[Backend]:
        return _FileStoreBackend


class _FileStoreBackend(Backend):
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        meeting = Path(backend_config.meeting_folder, uuid.uuid4().hex).as_uri()
        size = len(worker_group)

        def join(rank: int) -> None:
            dist.init_process_group(backend_config.backend, meeting, world_size=size, rank=rank)

        ray.get([worker_group.execute_single_async(rank, join, rank) for rank in range(size)])


def run_job(
    plan: Plan,
    initial_weights: Path,
    runs: Path,
    narrate: Callable[[str], None],
    *,
    workers: int,
    threads: int,
) -> Path:
    """Train to the end of the plan and return the weights. The same job resumes where it was."""
    gpus = int(ray.cluster_resources().get("GPU", 0))
    if 0 < gpus < workers:
        raise MaizewatchError(f"{workers} workers need a GPU each, and this machine has {gpus}")
    # Workers ask for a sliver of a CPU, or Ray would wait for ever where they outnumber cores.
    resources = {"CPU": 1 / workers, "GPU": 1 if gpus else 0}
    fingerprint = hashlib.sha256(
        repr((plan, workers, Collection(plan.data).listing())).encode()
    ).hexdigest()[:8]
    with tempfile.TemporaryDirectory() as meeting_folder, _relayed(narrate) as tell:
        trainer = TorchTrainer(
            lambda: _work(plan, initial_weights, threads, tell),
            torch_config=_FileStoreConfig(meeting_folder=meeting_folder),
            scaling_config=ScalingConfig(
                num_workers=workers, use_gpu=gpus > 0, resources_per_worker=resources
            ),
            run_config=RunConfig(
                name=f"{plan.architecture}-{fingerprint}",
                storage_path=str(runs.resolve()),
                checkpoint_config=CheckpointConfig(num_to_keep=2),
                failure_config=FailureConfig(max_failures=2),
            ),
        )
        try:
            result = trainer.fit()
        except TrainingFailedError as error:
            raise MaizewatchError(f"training failed: {str(error).strip()[-1500:]}") from error
    if result.checkpoint is None:
        raise MaizewatchError(f"{result.path}: the job ended without a checkpoint")
    return Path(result.checkpoint.path, WEIGHTS_FILE)


@contextmanager
def _relayed(narrate: Callable[[str], None]) -> Iterator[Callable[[str], None]]:
    """Gives a function by which a worker can say something in this process."""
    lines = Queue(actor_options={"num_cpus": 0})

    def relay() -> None:
        while (line := lines.get()) is not None:
            narrate(line)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield lines.put
    finally:
        lines.put(None)
        thread.join()


def _work(plan: Plan, initial_weights: Path, threads: int, tell: Callable[[str], None]) -> None:
    torch.set_num_threads(threads)
    trainer = Trainer(plan, initial_weights, get_device())
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            trainer.resume(Path(folder))

    leads = ray.train.get_context().get_world_rank() == 0
    started = time.monotonic()
    for done, progress in enumerate(trainer.epochs(), start=1):
        with tempfile.TemporaryDirectory() as folder:
            if leads:
                trainer.save(Path(folder))
            ray.train.report(asdict(progress), Checkpoint.from_directory(folder) if leads else None)
        if leads:
            left_s = (time.monotonic() - started) / done * (plan.epochs - progress.epoch)
            tell(
                f"epoch {progress.epoch}/{plan.epochs}: train loss {progress.train_loss:.3f}, "
                f"val loss {progress.val_loss:.3f}, {timedelta(seconds=round(left_s))} left"
            )
