import json

import pytest
import torch
from safetensors.torch import load_file

from maizewatch.inference.bundle import SHIPPED, Bundle
from maizewatch.inference.networks import catalog
from maizewatch.training.loop import WEIGHTS_FILE, Plan, Trainer, save_weights
from tests.support.photos import drone_photo, encode


def test_the_loop_learns_and_a_resumed_run_ends_on_the_same_weights(drawn_collection, tmp_path):
    torch.manual_seed(0)
    save_weights(catalog.build("canopy_net"), tmp_path / "initial")
    plan = Plan("canopy_net", drawn_collection, epochs=3, epoch_size=256)
    whole, resumed = (Trainer(plan, tmp_path / "initial", torch.device("cpu")) for _ in range(2))
    history = []
    for progress in whole.epochs():
        history.append(progress)
        if progress.epoch == 1:
            whole.save(tmp_path)
    assert history[-1].train_loss < 0.9 * history[0].train_loss

    resumed.resume(tmp_path)
    assert list(resumed.epochs()) == history[1:]
    ends = []
    for trainer in (whole, resumed):
        trainer.save(tmp_path)
        ends.append({k: v.clone() for k, v in load_file(tmp_path / WEIGHTS_FILE).items()})
    torch.testing.assert_close(*ends)


def test_ray_train_makes_a_bundle_that_scan_and_evaluate_use(cli, drawn_collection, tmp_path):
    options = ["--data", drawn_collection, "--epochs", 2, "--epoch-size", 64]
    assert "epoch 2/2" in cli("train", "classifier", *options, "--workers", 2).stderr
    cli("train", "detector", *options, "--architecture", "canopy_net")
    cli("train", "detector", *options)

    trained, shipped = Bundle.find("trained", cli.home), Bundle.open(SHIPPED / "default")
    for role, card in dict(trained.manifest).items():
        if role != "format":
            assert card.onnx_sha256 != shipped.manifest.card(role).onnx_sha256
            assert "--epochs 2" in card.training.command

    (tmp_path / "leaf.jpg").write_bytes(encode())
    (tmp_path / "canopy.jpg").write_bytes(drone_photo())
    rows = cli.rows("scan", tmp_path / "leaf.jpg", tmp_path / "canopy.jpg", "--models", "trained")
    assert [(row["status"], row["model"]) for row in rows] == [("assessed", trained.version)] * 2
    report = cli("evaluate", "--data", drawn_collection, "--split", "val", "--models", "trained")
    assert (
        json.loads(report.stdout)["classifier"] == trained.manifest.classifier.training.val_scores
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "no images in"),
        (["--architecture", "multipath"], "expected mff_cnn"),
        (["--out", "."], "new or empty"),
    ],
)
def test_mistakes_are_refused_before_training_starts(cli, tmp_path, options, cause):
    (tmp_path / "notes.txt").touch()
    assert (
        cause
        in cli("train", "detector", "--data", tmp_path, *options, status=1, cwd=tmp_path).stderr
    )
