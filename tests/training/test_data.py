import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maizewatch.core.errors import MaizewatchError
from maizewatch.training.data.augment import random_framing
from maizewatch.training.data.canopy_lesions import blight_cuttings, paste_on_leaves
from maizewatch.training.data.collection import Collection
from maizewatch.training.data.leaf_lesions import component_boxes
from maizewatch.training.data.samples import DrawnSamples
from maizewatch.training.recipes import RECIPES


@given(st.integers(0, 10_000))
def test_a_mask_moves_with_its_picture(seed):
    mask = np.zeros((120, 200), np.uint8)
    mask[30:80, 60:150] = 1
    picture = np.dstack([mask * 255] * 3)
    framing = random_framing(np.random.default_rng(seed), picture, 128, zoom=(0.5, 2))
    assert np.mean((framing.pixels(picture)[..., 0] > 127) == framing.labels(mask)) > 0.96


def test_boxes_go_round_each_part_of_a_mask_but_not_specks():
    mask = np.zeros((40, 40), np.uint8)
    mask[2:8, 5:15] = mask[20:30, 30:40] = mask[35, 2] = 1
    assert component_boxes(mask).tolist() == [[5, 2, 15, 8], [30, 20, 40, 30]]


def test_a_pasted_lesion_is_where_its_box_says(drawn_collection):
    cutting = blight_cuttings(Collection(drawn_collection), "train")[0]
    for seed in range(20):
        leaf = np.full((128, 128, 3), (60, 120, 50), np.uint8)
        leaf[:16] = 0
        before = leaf.copy()
        (box,) = paste_on_leaves(np.random.default_rng(seed), leaf, [cutting])
        changed = np.argwhere(np.abs(leaf.astype(int) - before).max(axis=2) > 30)[:, ::-1]
        assert box == pytest.approx([*changed.min(axis=0), *changed.max(axis=0) + 1], abs=3)


def test_validation_canopy_is_kept_from_training(drawn_collection):
    (train,), (val,) = (Collection(drawn_collection).canopies(split) for split in ("train", "val"))
    whole = cv2.imread(f"{drawn_collection}/flights/full_size/train/a.jpg", cv2.IMREAD_COLOR_RGB)
    assert np.array_equal(np.vstack([train, val]), whole)


@pytest.mark.parametrize("architecture", ["mff_cnn", "canopy_net", "multipath"])
def test_samples_repeat_by_number(drawn_collection, architecture):
    recipe = RECIPES[architecture]
    samples = DrawnSamples(
        recipe.samples(Collection(drawn_collection), "train", recipe.sample_size), 0
    )
    first, again = ([samples[n]["pixels"].tobytes() for n in range(40)] for _ in range(2))
    assert first == again
    assert len(set(first)) > 35


def test_an_unknown_class_or_a_missing_folder_is_named(tmp_path):
    with pytest.raises(MaizewatchError, match="no images in lesions/maize/val/images"):
        Collection(tmp_path).lesions("maize", "val")
    (tmp_path / "leaves/mine/train/smut").mkdir(parents=True)
    (tmp_path / "leaves/mine/train/smut/a.jpg").touch()
    with pytest.raises(MaizewatchError, match="smut: not a known class"):
        Collection(tmp_path).leaves("train")
