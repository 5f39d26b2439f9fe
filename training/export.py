"""Turns trained weights into the files of a bundle."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nncf
import numpy as np
import onnx
import torch
from onnx import numpy_helper
from safetensors.torch import save_file
from torch import nn

from maizewatch.core.arrays import Pixels
from maizewatch.inference.canopy import ALIGN_PX
from maizewatch.inference.networks.catalog import ServedNetwork

INPUT = "pixels"
_HALVED_FROM = 1024  # smaller tensors save little, and batch norm's want their precision


def save_compact_weights(network: nn.Module, path: Path) -> None:
    state = network.state_dict()
    save_file({name: _compact(value).contiguous() for name, value in state.items()}, path)


def _compact(value: torch.Tensor) -> torch.Tensor:
    return value.half() if value.ndim > 1 and value.numel() >= _HALVED_FROM else value


def to_onnx(network: nn.Module, size_px: int | None) -> onnx.ModelProto:
    """For one square image of `size_px`, or with None, one whose sides are any multiples of 16."""
    example = torch.zeros((1, size_px or 96, size_px or 128, 3), dtype=torch.uint8)
    rows, columns = (ALIGN_PX * torch.export.Dim(name, min=1) for name in ("rows", "columns"))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            ServedNetwork(network).eval(),
            (example,),
            input_names=[INPUT],
            dynamic_shapes=None if size_px else [{1: rows, 2: columns}],
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes each operation's Python source, with this machine's paths.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.initializer]
    for part in [*parts, *graph.input, *graph.output, *graph.value_info]:
        part.ClearField("metadata_props")
    return model


def halve_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores large weights in half precision. They are still computed with in single."""
    halved = onnx.ModelProto()
    halved.CopyFrom(model)
    for weight in halved.graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.ndim > 1 and values.size >= _HALVED_FROM:
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            halved.graph.node.insert(0, cast)
    return halved


def quantise(model: onnx.ModelProto, examples: Sequence[Pixels]) -> onnx.ModelProto:
    """To INT8, with ranges taken from `examples`."""
    nncf.set_log_level(logging.ERROR)
    quantised: onnx.ModelProto = nncf.quantize(
        model,
        nncf.Dataset(examples, lambda pixels: {INPUT: pixels[None]}),
        subset_size=len(examples),
        # Weights keep to seven bits, or sums overflow on CPUs without VNNI.
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE
        ),
    )
    return quantised
