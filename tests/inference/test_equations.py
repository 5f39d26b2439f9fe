"""Each layer of the two papers against a literal, slow reading of its equations."""

import math
from itertools import product

import pytest
import torch
from torch.testing import assert_close

from maizewatch.inference.networks.mff_cnn import CoordinateAttention, soft_pool
from maizewatch.inference.networks.multipath import (
    MultiPathStage,
    MultiScalePatchEmbedding,
    factorised_attention,
)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@torch.no_grad()
def test_coordinate_attention_is_detector_equations_7_to_12():
    channels, height, width = 4, 3, 5
    module = CoordinateAttention(channels).eval()
    convolution, norm, _ = module.shared
    for values in (norm.running_mean, norm.running_var, norm.weight, norm.bias):
        values.uniform_(0.5, 1.5)
    x = torch.randn(channels, height, width)

    def gate(z, transform):
        f = convolution.weight[:, :, 0, 0] @ z  # 9
        f = (f - norm.running_mean) / (norm.running_var + norm.eps).sqrt() * norm.weight + norm.bias
        f = f * (f + 3).clamp(0, 6) / 6
        return 1 / (1 + torch.exp(-(transform.weight[:, :, 0, 0] @ f + transform.bias)))  # 10, 11

    expected = torch.empty_like(x)
    for c, i, j in product(range(channels), range(height), range(width)):
        z_h = sum(x[:, i, column] for column in range(width)) / width  # 7
        z_w = sum(x[:, row, j] for row in range(height)) / height  # 8
        expected[c, i, j] = (
            x[c, i, j] * gate(z_h, module.row_gate)[c] * gate(z_w, module.column_gate)[c]
        )
    assert_close(module(x[None])[0], expected)


@pytest.mark.parametrize("kernel", [3, 5, 13])
@pytest.mark.parametrize("offset", [0, 200])  # at 200, exp() alone overflows single precision
def test_soft_pool_is_detector_equations_13_and_14(kernel, offset):
    x = 3 * torch.randn(1, 2, 6, 7) + offset
    reach, expected = kernel // 2, torch.empty_like(x)
    for c, i, j in product(range(2), range(6), range(7)):
        window = x[0, c, max(i - reach, 0) : i + reach + 1, max(j - reach, 0) : j + reach + 1]
        region = window.flatten().tolist()
        weights = [math.exp(a) / sum(math.exp(other) for other in region) for a in region]
        expected[0, c, i, j] = sum(w * a for w, a in zip(weights, region, strict=True))
    assert_close(soft_pool(x, kernel), expected)


def test_soft_pool_stays_finite_in_half_precision():
    assert soft_pool(500 * torch.randn(1, 2, 20, 20).half(), 5).isfinite().all()


@pytest.mark.parametrize("size", [(14, 14), (7, 10)])
def test_every_scale_has_the_size_of_classifier_equation_1(size):
    expected = [(extent - 3 + 2 * 1) // 2 + 1 for extent in size]
    scales = MultiScalePatchEmbedding(4)(torch.randn(2, 4, *size))
    assert [list(scale.shape[2:]) for scale in scales] == [expected] * 3


def test_the_cascade_sees_patches_of_3_5_and_7():
    embedding = MultiScalePatchEmbedding(4).eval()
    embedding.cascade[0][0].stride = (1, 1)  # to measure all three on one grid
    x = torch.randn(1, 4, 15, 15, requires_grad=True)
    reached = [
        torch.autograd.grad(s[..., 7, 7].sum(), x, retain_graph=True)[0] for s in embedding(x)
    ]
    assert [int(g.abs().sum(dim=(0, 1)).count_nonzero()) for g in reached] == [9, 25, 49]


def test_factorised_attention_is_classifier_equation_2():
    tokens, channels = 5, 3
    q, k, v = torch.randn(3, tokens, channels)
    expected = torch.zeros(tokens, channels)
    for n, out, c, m in product(range(tokens), range(channels), range(channels), range(tokens)):
        softmax_k = math.exp(k[m, c]) / sum(math.exp(k[other, c]) for other in range(tokens))
        expected[n, out] += q[n, c] / math.sqrt(channels) * softmax_k * v[m, out]
    assert_close(factorised_attention(q, k, v), expected)


@torch.no_grad()
def test_a_stage_aggregates_as_classifier_equation_3():
    stage, x = MultiPathStage(8, 16, depth=1, heads=2).eval(), torch.randn(1, 8, 6, 6)
    small, medium, large = stage.embed(x)
    first, second, third = stage.long_range
    paths = [stage.detail(small), first(small), second(medium), third(large)]
    assert_close(stage(x), stage.interact(torch.cat(paths, dim=1)))
