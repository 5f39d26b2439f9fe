"""The plants of a simulated farm, as flat shapes in metres.

They grow tile by tile from the farm's seed, so photos that overlap show the same lesions.
"""

from dataclasses import dataclass

import numpy as np

from maizewatch.core.arrays import Floats
from maizewatch.simulation.farm import Farm

ROW_SPACING_M = 0.76
PLANT_SPACING_M = 0.19
TILE_M = 2 * ROW_SPACING_M
LEAF_REACH_M = 0.65
LEAVES_PER_PLANT = 8
TOP_LEAVES = 2  # lesions grow on these, where nothing but a tassel can hide them

_ALONG = np.linspace(0, 1, 7)
_LEAF_PROFILE = np.array([0.45, 0.85, 1.0, 0.95, 0.75, 0.45, 0.0])
_CIGAR_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)


@dataclass(frozen=True)
class Shapes:
    outlines_m: Floats  # (shapes, corners, 2)
    colours: Floats  # (shapes, 3)
    heights: Floats  # (shapes,): higher ones are drawn later


@dataclass(frozen=True)
class Tile:
    leaf_halves: Shapes
    lesions: Shapes
    tassels: Shapes


def grow_tile(farm: Farm, column: int, row: int) -> Tile:
    rng = np.random.default_rng([farm.seed, column % 2**32, row % 2**32])
    across, along = np.meshgrid(
        np.arange(0, TILE_M - 0.01, ROW_SPACING_M), np.arange(0, TILE_M - 0.01, PLANT_SPACING_M)
    )
    stems = np.column_stack([across.ravel() + column * TILE_M, along.ravel() + row * TILE_M])
    stems += rng.normal(0, 0.035, stems.shape)

    rank = np.tile(np.arange(LEAVES_PER_PLANT, dtype=float), len(stems))
    midribs = _midribs(rng, stems, rank)
    on_top = rank >= LEAVES_PER_PLANT - TOP_LEAVES
    return Tile(
        _leaf_halves(rng, midribs, rank), _lesions(rng, farm, midribs[on_top]), _tassels(rng, stems)
    )


def _unit(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _turned_left(vectors: Floats) -> Floats:
    return np.asarray(vectors[..., ::-1] * (-1, 1))


def _midribs(rng: np.random.Generator, stems: Floats, rank: Floats) -> Floats:
    """Curves of (leaves, points, 2). Maize leaves alternate between two sides of the stem."""
    facing = np.repeat(rng.uniform(0, np.pi, len(stems)), LEAVES_PER_PLANT)
    outward = _unit(facing + np.pi * rank + rng.normal(0, 0.5, len(rank)))[:, None]
    length = rng.uniform(0.6, 0.95, len(rank)) * LEAF_REACH_M * (1 - 0.03 * rank)
    bend = rng.normal(0, 0.15, (len(rank), 1, 1))
    curve = outward * _ALONG[:, None] + _turned_left(outward) * bend * _ALONG[:, None] ** 2
    return np.asarray(
        np.repeat(stems, LEAVES_PER_PLANT, 0)[:, None] + curve * length[:, None, None]
    )


def _leaf_halves(rng: np.random.Generator, midribs: Floats, rank: Floats) -> Shapes:
    """Each side of a midrib catches the light differently, and low leaves lie in shade."""
    tangents = np.gradient(midribs, axis=1)
    normals = _turned_left(tangents / np.linalg.norm(tangents, axis=-1, keepdims=True))
    margins = normals * _LEAF_PROFILE[:, None] * rng.uniform(0.03, 0.043, (len(rank), 1, 1))
    outlines = [np.hstack([midribs, (midribs + side * margins)[:, ::-1]]) for side in (1, -1)]

    heights = np.tile(rank + rng.random(len(rank)), 2)
    greens = np.tile(rng.normal((78, 128, 68), (9, 5, 10), (len(rank), 3)), (2, 1))
    light = (0.25 + 0.1 * heights) * rng.uniform(0.85, 1.15, len(heights))
    return Shapes(np.concatenate(outlines), greens * light[:, None], heights)


def _lesions(rng: np.random.Generator, farm: Farm, midribs: Floats) -> Shapes:
    """Tan, cigar-shaped and along the veins, as northern leaf blight is. At most one a leaf."""
    middles = midribs[:, 3]
    leaves_per_m2 = TOP_LEAVES / (ROW_SPACING_M * PLANT_SPACING_M)
    infected = rng.random(len(middles)) < farm.lesions_per_m2(middles) / leaves_per_m2
    count = int(infected.sum())

    along = (midribs[infected, 4] - midribs[infected, 2])[:, None]
    along /= np.linalg.norm(along, axis=-1, keepdims=True)
    across = _turned_left(along)
    centres = middles[infected, None] + across * rng.uniform(-0.018, 0.018, (count, 1, 1))
    half_length = rng.uniform(0.025, 0.07, (count, 1, 1)) * np.cos(_CIGAR_ANGLES)[:, None]
    half_width = rng.uniform(0.0065, 0.0095, (count, 1, 1)) * np.sin(_CIGAR_ANGLES)[:, None]
    tans = rng.normal((178, 154, 118), (6, 5, 9), (count, 3)) * rng.uniform(0.8, 1.1, (count, 1))
    return Shapes(centres + along * half_length + across * half_width, tans, np.zeros(count))


def _tassels(rng: np.random.Generator, stems: Floats) -> Shapes:
    """Thin yellow spikes: in real frames, the things most easily taken for lesions."""
    bases = np.repeat(stems[rng.random(len(stems)) < 0.6], 6, axis=0)
    outward = _unit(rng.uniform(0, 2 * np.pi, len(bases)))
    tips = bases + outward * rng.uniform(0.05, 0.15, (len(bases), 1))
    side = _turned_left(outward) * 0.002
    outlines = np.stack([bases + side, tips + side, tips - side, bases - side], axis=1)
    yellows = np.array([172, 186, 100]) * rng.uniform(0.75, 1.1, (len(bases), 1))
    return Shapes(outlines, yellows, np.zeros(len(bases)))
