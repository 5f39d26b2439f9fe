"""The base install, outside the checkout and with no extras."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path
from urllib.request import urlopen

import pytest

from maizewatch.demo import FLIGHT
from tests.support.browser import map_url
from tests.support.commands import Cli
from tests.support.photos import drone_photo, encode

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that the test covers changes that are not yet committed."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "test"]):
        run("git", *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_scans_and_flies_the_demo(origin, repository, programs, tmp_path):
    package = f"git+{repository.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", repository, cwd=tmp_path)
        (package,) = (tmp_path / "dist").glob("*.whl")
    run(programs / "pip", "uninstall", "--yes", "maizewatch")
    run(programs / "pip", "install", "--no-compile", "-c", ROOT / "infra/constraints.txt", package)
    installed = {
        line.partition("=")[0] for line in run(programs / "pip", "list", "--format=freeze").split()
    }
    assert "openvino" in installed
    assert not installed & {"torch", "ray", "kafka-python"}

    cli = Cli(tmp_path / "home", program=programs / "maizewatch", PATH=str(programs))
    (tmp_path / "canopy.jpg").write_bytes(drone_photo())
    (tmp_path / "leaf.jpg").write_bytes(encode())
    for models in ("default", "paper"):
        canopy, leaf = cli.rows("scan", "canopy.jpg", "leaf.jpg", "--models", models, cwd=tmp_path)
        assert (len(canopy["lesions"]) > 0, leaf["status"]) == (True, "assessed")
    assert "pip install '.[server]'" in cli("up", status=1, cwd=tmp_path).stderr

    with cli.running("demo", cwd=tmp_path) as demo:
        assert urlopen(map_url(demo.line_with("done:"))).status == 200
    stored = cli.rows("export", "observations", "--home", cli.home / "demo", cwd=tmp_path)
    assert [row["simulated"] for row in stored] == [True] * len(FLIGHT)
