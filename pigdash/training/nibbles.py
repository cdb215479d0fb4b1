"""Stores an int8 graph's largest weights in four bits each, which halves the file. It still computes in int8.

Each layer keeps 16 of its values. Rounding to them is GPTQ's (Frantar and others, 2022): the error in one input's
weights is made up for by the inputs that are still to be rounded, as far as they vary together on real pictures.
"""

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from sklearn.cluster import KMeans
from torch import Tensor, nn

from pigdash.training.networks.layers import as_batch
from pigdash.training.networks.network import Network
from pigdash.training.weights import folded, quantised_name

_LEVELS = 16
_LEAST_VALUES = 250_000  # smaller layers save little, and lose the most
_ROWS_PER_PICTURE = 200
_DAMPING = 0.02
_BLOCK = 128


@torch.no_grad()
def with_nibbles(model: onnx.ModelProto, network: Network, pictures: list[np.ndarray]) -> onnx.ModelProto:
    stored, network = {weight.name: weight for weight in model.graph.initializer}, folded(network)
    layers = {
        quantised_name(name, layer): layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.weight.numel() >= _LEAST_VALUES
    }
    layers = {name: layer for name, layer in layers.items() if name in stored}
    moments = _input_moments(network, list(layers.values()), pictures)
    for name, layer in layers.items():
        whole = numpy_helper.to_array(stored[name])
        rows = whole.T if isinstance(layer, nn.Linear) else whole.reshape(len(whole), -1)
        levels = _levels(whole)
        picks = rounded(torch.tensor(rows).float(), torch.tensor(levels).float(), moments.pop(layer)).numpy()
        model.graph.initializer.remove(stored[name])
        _store(model.graph, name, picks.T if isinstance(layer, nn.Linear) else picks.reshape(whole.shape), levels)
    return model


def _levels(whole: np.ndarray) -> np.ndarray:
    values, counts = np.unique(whole, return_counts=True)
    clusters = KMeans(_LEVELS, n_init=10, random_state=0).fit(values[:, None].astype(float), sample_weight=counts)
    return np.sort(clusters.cluster_centers_[:, 0]).round().astype(np.int8)


def _input_moments(
    network: Network, layers: list[nn.Conv2d | nn.Linear], pictures: list[np.ndarray]
) -> dict[nn.Module, Tensor]:
    """For each layer, the sum of x·xᵀ over the inputs x that one of its outputs is made from."""
    moments: dict[nn.Module, Tensor] = {layer: torch.zeros([layer.weight[0].numel()] * 2) for layer in layers}
    chance = torch.Generator().manual_seed(0)

    def watch(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0]
        if isinstance(layer, nn.Conv2d):
            rows = nn.functional.unfold(rows, layer.kernel_size, 1, layer.kernel_size[0] // 2, layer.stride).mT
        rows = rows[0, torch.randperm(rows.shape[1], generator=chance)[:_ROWS_PER_PICTURE]]
        moments[layer].addmm_(rows.T, rows)

    for layer in layers:
        layer.register_forward_pre_hook(watch)
    for rgb in pictures:
        network(as_batch([rgb]))
    return moments


def rounded(weights: Tensor, levels: Tensor, moments: Tensor) -> Tensor:
    """For (outputs, inputs) weights, indexes into the sorted `levels` that change the layer's outputs little."""
    order = moments.diagonal().argsort(descending=True)  # the busiest inputs first, while many can still make up
    damping = _DAMPING * moments.diagonal().mean() + 1e-6
    moments = moments[order][:, order].double() + damping * torch.eye(len(order))
    spread = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(moments)), upper=True)
    spread = (spread / spread.diagonal()[:, None]).float()
    columns, edges = weights.T[order].contiguous(), (levels[1:] + levels[:-1]) / 2
    picks = torch.empty_like(columns, dtype=torch.long)
    for start in range(0, len(order), _BLOCK):
        end = min(start + _BLOCK, len(order))
        for index in range(start, end):
            picks[index] = torch.bucketize(columns[index], edges)
            columns[index] -= levels[picks[index]]  # from here on, this column holds its error
            columns[index + 1 : end].addr_(spread[index, index + 1 : end], columns[index], alpha=-1)
        columns[end:] -= spread[start:end, end:].T @ columns[start:end]
    return picks[order.argsort()].T


def _store(graph: onnx.GraphProto, name: str, picks: np.ndarray, levels: np.ndarray) -> None:
    """A byte picks a pair of levels from a table of all pairs. The look-up is done once, at loading."""
    pairs = picks.reshape(-1, 2)
    parts = {
        "bytes": (pairs[:, 0] * _LEVELS + pairs[:, 1]).astype(np.uint8),
        "pairs": np.stack(np.meshgrid(levels, levels, indexing="ij"), -1).reshape(-1, 2),
        "shape": np.array(picks.shape, np.int64),
    }
    graph.initializer.extend(numpy_helper.from_array(values, f"{name}.{part}") for part, values in parts.items())
    for node in (
        helper.make_node("Reshape", [f"{name}.flat", f"{name}.shape"], [name]),
        helper.make_node("Gather", [f"{name}.pairs", f"{name}.rows"], [f"{name}.flat"]),
        helper.make_node("Cast", [f"{name}.bytes"], [f"{name}.rows"], to=TensorProto.INT32),
    ):
        graph.node.insert(0, node)
