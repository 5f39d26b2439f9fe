from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maizewatch.training.data.augment import random_framing, turned
from maizewatch.training.data.canopies import canopies_of
from maizewatch.training.data.canopy_lesions import blight_cuttings, paste_on_leaves
from maizewatch.training.data.collection import Collection
from maizewatch.training.data.diagnoses import DiagnosisSamples
from maizewatch.training.data.leaf_lesions import component_boxes
from maizewatch.training.data.samples import DrawnSamples
from maizewatch.training.recipes import PRESETS
from tests.support.photos import encode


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


def test_a_pasted_lesion_is_where_its_box_says(collection):
    cutting = blight_cuttings(collection, "train")[0]
    for seed in range(20):
        leaf = np.full((128, 128, 3), (60, 120, 50), np.uint8)
        leaf[:16] = 0
        before = leaf.copy()
        (box,) = paste_on_leaves(np.random.default_rng(seed), leaf, [cutting])
        changed = np.argwhere(np.abs(leaf.astype(int) - before).max(axis=2) > 30)[:, ::-1]
        assert box == pytest.approx([*changed.min(axis=0), *changed.max(axis=0) + 1], abs=4)


def test_validation_canopy_is_kept_from_training(collection):
    (train,), (val,) = (canopies_of(collection, split) for split in ("train", "val"))
    assert np.array_equal(np.vstack([train.pixels(), val.pixels()]), train.example.pixels())


@pytest.mark.parametrize("architecture", ["mff_cnn", "canopy_net", "multipath", "lesion_vit"])
def test_samples_repeat_by_number(collection, architecture):
    recipe = PRESETS[architecture]
    samples = DrawnSamples(recipe.samples(collection, "train", recipe.sample_size), 0)
    first, again = ([samples[n]["pixels"].tobytes() for n in range(40)] for _ in range(2))
    assert first == again
    assert len(set(first)) > 35


@given(st.integers(0, 10_000))
def test_a_box_moves_with_its_picture(seed):
    picture = np.zeros((120, 200, 3), np.uint8)
    picture[50:70, 80:120] = 255
    framing = random_framing(np.random.default_rng(seed), picture, 128, (1.2, 2), turn_chance=0)
    lit = np.argwhere(framing.pixels(picture)[..., 0] > 127)[:, ::-1]
    for box in framing.boxes(np.array([[80.0, 50, 120, 70]])):
        assert box == pytest.approx([*lit.min(axis=0), *lit.max(axis=0) + 1], abs=1.5)


@pytest.mark.parametrize("preset", ["mff_cnn", "canopy_net", "lesion_vit"])
def test_samples_need_only_one_kind_of_label(collection, preset):
    recipe = PRESETS[preset]
    only = replace(collection.of("train").teaching(recipe.role)[0], mask_path=None)
    samples = DrawnSamples(recipe.samples(Collection((only,)), "train", recipe.sample_size), 0)
    assert {samples[n]["pixels"].shape for n in range(40)} == {(*[recipe.sample_size] * 2, 3)}


def test_a_photo_is_shown_as_taken_unless_its_black_ground_would_give_it_away(collection, tmp_path):
    samples = DiagnosisSamples(collection, "train", 128, as_taken_chance=1)
    photo = collection.of("train").diagnosed()[0]
    on_black = photo.pixels().copy()
    on_black[:40] = 0
    (tmp_path / "cut-out.png").write_bytes(encode(on_black, "PNG"))
    cut_out = replace(photo, path=tmp_path / "cut-out.png")

    def ways_shown(example):
        ways = {turned(example.pixels(), way).tobytes() for way in range(8)}
        drawn = (samples.of(np.random.default_rng(seed), example) for seed in range(60))
        return len(ways & {sample["pixels"].tobytes() for sample in drawn})

    assert (ways_shown(photo), ways_shown(cut_out)) == (8, 0)
