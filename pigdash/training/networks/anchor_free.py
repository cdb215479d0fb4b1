"""The defaults' head: each cell gives a score for each species and its distances to a box's four sides."""

import torch
from torch import Tensor, nn

from pigdash.training.networks.layers import Conv
from pigdash.training.networks.network import Network, Targets, cell_centres
from pigdash.training.overlap import eiou_loss, iou

_CELLS_PER_ANIMAL = 10
_BOX_WEIGHT = 2.5
_USUAL_REACH_CELLS = 2.5


def head(inputs: int, width: int, classes: int) -> nn.Sequential:
    last = nn.Conv2d(width, 4 + classes, 1)
    with torch.no_grad():
        last.weight.mul_(0.1)
        assert last.bias is not None
        last.bias.copy_(torch.tensor([0.0] * 4 + [-4.5] * classes))
    return nn.Sequential(Conv(inputs, width), last)


class AnchorFree(Network):
    def _unpack(self, maps: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Boxes, logits and the cells' centres in pixels, with all scales in one row."""
        levels = list(zip(maps, self.strides, strict=True))
        centres = torch.cat([cell_centres(level) * stride for level, stride in levels])
        rows = torch.cat([level.flatten(2) for level in maps], 2)
        reach = torch.cat(
            [level[:, :4].flatten(2).clamp(max=5).exp() * (stride * _USUAL_REACH_CELLS) for level, stride in levels], 2
        )
        boxes = torch.cat([centres.T - reach[:, :2], centres.T + reach[:, 2:]], 1)
        return boxes.transpose(1, 2), rows[:, 4:].transpose(1, 2), centres

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        boxes, logits, _ = self._unpack(maps)
        return boxes, logits.sigmoid()

    def loss(self, maps: list[Tensor], targets: list[Targets]) -> Tensor:
        boxes, logits, centres = self._unpack(maps)
        wanted = torch.zeros_like(logits)
        box_loss = boxes.new_zeros(())
        for picture, truth in enumerate(targets):
            if len(truth.boxes):
                cells, animals, quality = assign(boxes[picture], logits[picture].sigmoid(), centres, truth)
                wanted[picture, cells, truth.classes[animals]] = quality
                box_loss = box_loss + (eiou_loss(boxes[picture, cells], truth.boxes[animals]) * quality).sum()
        score_loss = nn.functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        return (score_loss + _BOX_WEIGHT * box_loss) / wanted.sum().clamp(min=2 * len(targets))


@torch.no_grad()
def assign(boxes: Tensor, scores: Tensor, centres: Tensor, truth: Targets) -> tuple[Tensor, Tensor, Tensor]:
    """Task-aligned assignment (Feng and others, 2021): the cells that learn, their animals and their wanted scores.

    Cells near an animal's middle are preferred, since in a crowd its box's corners lie on its neighbours.
    """
    true = truth.boxes[:, None]
    middle, half = (true[..., :2] + true[..., 2:]) / 2, (true[..., 2:] - true[..., :2]) / 2
    offset = ((centres - middle) / half.clamp(min=4.1)).square()
    inside = (offset[..., 0] < 1) & (offset[..., 1] < 1)
    overlap = iou(true, boxes) * inside
    fit = scores.T[truth.classes].sqrt() * overlap.square().square() * torch.exp(-offset.sum(-1).clamp(max=2))
    best = fit.topk(min(_CELLS_PER_ANIMAL, fit.shape[1]), dim=1).indices
    chosen = torch.zeros_like(inside).scatter_(1, best, True) & inside
    cells = chosen.any(0).nonzero()[:, 0]
    overlap, fit = (overlap * chosen)[:, cells], fit[:, cells]
    if not len(cells):
        return cells, cells, boxes.new_zeros(0)
    animals = overlap.argmax(0)
    owned = nn.functional.one_hot(animals, len(true)).T
    fit = fit * owned
    quality = fit / (fit.amax(1, keepdim=True) + 1e-20) * (overlap * owned).amax(1, keepdim=True)
    return cells, animals, quality.sum(0)
