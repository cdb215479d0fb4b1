"""Muon for convolutions and AdamW for the rest. Muon gets further than AdamW alone in a short run."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from pigdash.training.networks.network import Network
from pigdash.training.recipe import Recipe

_WARM_UP_SHARE = 0.03
_DECAY_SHARE = 0.6
_LEAST_MUON_ROWS = 16


def rate_share(progress: float) -> float:
    """The share of the full learning rate at `progress` in 0..1: a short rise, a plateau, a long fall."""
    return max(0.02, min(1.0, progress / _WARM_UP_SHARE, (1 - progress) / _DECAY_SHARE))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with every singular value brought near 1, by five Newton–Schulz steps (Jordan and others, 2024).

    The steps work on the small square product of the matrix with itself, and are applied to the matrix only once.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x, identity = matrix / (matrix.norm() + 1e-7), torch.eye(len(matrix), device=matrix.device)
    square, whole = x @ x.T, identity
    for _ in range(5):
        step = 3.4445 * identity - 4.775 * square + 2.0315 * square @ square
        square, whole = step @ square @ step, step @ whole
    return whole @ x


def fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


class Muon(torch.optim.Optimizer):
    """torch.optim.Muon takes only matrices; this one takes convolutions. Its steps are sized like AdamW's."""

    def __init__(self, groups: Iterable[dict[str, Any]], weight_decay: float) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if "momentum" not in self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 0.08)
                ahead = weight.grad.lerp(momentum, 0.92).permute(0, 2, 3, 1)
                update = orthogonalised(ahead.flatten(1))
                size = group["lr"] * 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=-size)


def build_optimisers(network: Network, reader: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Each parameter group keeps its full learning rate under `full_rate`."""
    in_backbone = set(network.backbone.parameters())
    groups: dict[tuple[bool, float], list[nn.Parameter]] = {}
    for weight in (*network.parameters(), *reader.parameters()):
        if weight.requires_grad:
            for_muon = weight.ndim == 4 and len(weight) >= _LEAST_MUON_ROWS and weight.shape[1] > 3
            rate = recipe.pretrained_rate if weight in in_backbone else recipe.rate
            groups.setdefault((for_muon, rate), []).append(weight)
    muon, adam = (
        [{"params": weights, "full_rate": rate} for (for_muon, rate), weights in groups.items() if for_muon == wanted]
        for wanted in (True, False)
    )
    return [Muon(muon, recipe.weight_decay), torch.optim.AdamW(adam, betas=(0.9, 0.99), weight_decay=0, fused=True)]
