"""A model bundle: a folder with three networks and a manifest. docs/formats.md describes it."""

import hashlib
import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.errors import MaizewatchError
from maizewatch.core.records import Record
from maizewatch.inference.anchors import Level

FORMAT = 1
MANIFEST_FILE = "manifest.json"
SHIPPED = Path(__file__).parent / "bundles"


class Role(StrEnum):
    LEAF_DETECTOR = "leaf_detector"
    CANOPY_DETECTOR = "canopy_detector"
    CLASSIFIER = "classifier"

    @property
    def kind(self) -> str:
        """Either detector or classifier."""
        return self.value.rpartition("_")[2]


class Training(Record):
    command: str
    data: str
    val_scores: dict[str, float]


class NetworkCard(Record):
    architecture: str
    onnx_sha256: str
    training: Training


class LeafDetectorCard(NetworkCard):
    size_px: int
    levels: tuple[Level, ...]
    min_score: float


class CanopyDetectorCard(NetworkCard):
    gsd_mm: float
    levels: tuple[Level, ...]
    min_score: float


class ClassifierCard(NetworkCard):
    size_px: int
    classes: tuple[Diagnosis, ...]
    temperature: float = Field(gt=0)
    min_confidence: float


class Manifest(Record):
    format: Literal[1]
    leaf_detector: LeafDetectorCard
    canopy_detector: CanopyDetectorCard
    classifier: ClassifierCard

    def card(self, role: Role) -> NetworkCard:
        card: NetworkCard = getattr(self, role)
        return card


def weights_path(folder: Path, role: Role) -> Path:
    return folder / f"{role}.safetensors"


def onnx_path(folder: Path, role: Role) -> Path:
    return folder / f"{role}.onnx"


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    version: str  # a hash of the manifest, which holds the hashes of the networks

    @classmethod
    def find(cls, name: str, home: Path) -> "Bundle":
        """By folder, or by the name or version of one that is shipped or in the home's models."""
        known = [path.parent for root in (SHIPPED, home / "models") for path in _manifests(root)]
        for folder in known:
            if name in (folder.name, _version(folder)):
                return cls.open(folder)
        if (Path(name).expanduser() / MANIFEST_FILE).is_file():
            return cls.open(Path(name).expanduser())
        raise MaizewatchError(
            f"--models {name}: expected {', '.join(folder.name for folder in known)}, "
            f"the version of one of those, or a folder that holds {MANIFEST_FILE}"
        )

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        path = folder / MANIFEST_FILE
        try:
            manifest = Manifest.model_validate_json(path.read_bytes())
        except ValidationError as error:
            problem = error.errors()[0]
            raise MaizewatchError(
                f"{path}: not a bundle of format {FORMAT}: "
                f"{json.dumps(problem['loc'])} {problem['msg']}"
            ) from error
        for role in Role:
            onnx = onnx_path(folder, role)
            if not onnx.is_file() or file_sha256(onnx) != manifest.card(role).onnx_sha256:
                raise MaizewatchError(f"{onnx}: missing, or not the file that the manifest names")
        return cls(folder.absolute(), manifest, _version(folder))


def _manifests(root: Path) -> list[Path]:
    return sorted(root.glob(f"*/{MANIFEST_FILE}"))


def _version(folder: Path) -> str:
    # As text, so that a checkout with other line endings has the same version.
    text = (folder / MANIFEST_FILE).read_text(encoding="utf-8", errors="replace")
    return hashlib.sha256(text.encode()).hexdigest()[:12]
