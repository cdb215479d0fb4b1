"""The photo network: DINOv2-small, whose features carry over to new barns, under a small convolutional neck."""

import torch
from torch import Tensor, nn

from pigdash.training.networks.anchor_free import AnchorFree, head
from pigdash.training.networks.layers import IMAGENET_MEAN, IMAGENET_STD, Conv, Residual, doubled, pretrained_weights

_WIDTH = 384
_HEADS = 6
PATCH_PX = 14
_GRID = 37  # DINOv2 learnt its positions on this many patches a side
_TAPS = 4

_BLOCK_NAMES = {
    "norm1": "norm1",
    "query": "attention.attention.query",
    "key": "attention.attention.key",
    "value": "attention.attention.value",
    "merge": "attention.output.dense",
    "norm2": "norm2",
    "expand": "mlp.fc1",
    "reduce": "mlp.fc2",
}


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(_WIDTH, 1e-6), nn.LayerNorm(_WIDTH, 1e-6)
        self.query, self.key, self.value, self.merge = (nn.Linear(_WIDTH, _WIDTH) for _ in range(4))
        self.expand, self.reduce = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
        self.gain1, self.gain2 = nn.Parameter(torch.ones(_WIDTH)), nn.Parameter(torch.ones(_WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norm1(x)
        query, key, value = (
            layer(normal).reshape(x.shape[0], -1, _HEADS, _WIDTH // _HEADS).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        # Written out, because on a CPU this is twice as fast as scaled_dot_product_attention in bfloat16.
        weights = ((query * (_WIDTH // _HEADS) ** -0.5) @ key.transpose(2, 3)).softmax(-1)
        x = x + self.gain1 * self.merge((weights @ value).transpose(1, 2).reshape(x.shape[0], -1, _WIDTH))
        return x + self.gain2 * self.reduce(nn.functional.gelu(self.expand(self.norm2(x))))


class Dino(nn.Module):
    """The first `depth` blocks of DINOv2-small. Returns the patches after four of them, as one map at stride 14."""

    def __init__(self, depth: int, frozen: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, _WIDTH, PATCH_PX, PATCH_PX).requires_grad_(False)
        self.summary = nn.Parameter(torch.zeros(1, 1, _WIDTH), requires_grad=False)
        self.positions = nn.Parameter(torch.zeros(1, _WIDTH, _GRID, _GRID), requires_grad=False)
        self.blocks = nn.ModuleList(Block().requires_grad_(index >= frozen) for index in range(depth))
        self.taps = [round(depth * (0.4 + 0.2 * tap)) for tap in range(_TAPS)]

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches((x - IMAGENET_MEAN.to(x.device)) / IMAGENET_STD.to(x.device))
        batch, _, rows, columns = x.shape
        x = x + nn.functional.interpolate(self.positions, size=(rows, columns), mode="bilinear")
        states = [torch.cat([self.summary.expand(batch, -1, -1), x.flatten(2).transpose(1, 2)], 1)]
        for block in self.blocks:
            states.append(block(states[-1]))
        tapped = torch.cat([nn.functional.layer_norm(states[tap], (_WIDTH,)) for tap in self.taps], 2)
        return tapped[:, 1:].reshape(batch, rows, columns, _TAPS * _WIDTH).permute(0, 3, 1, 2)

    def take_from_dinov2(self, weights: dict[str, Tensor]) -> None:
        positions = weights["embeddings.position_embeddings"]
        state = {
            "summary": weights["embeddings.cls_token"] + positions[:, :1],
            "positions": positions[:, 1:].transpose(1, 2).reshape(self.positions.shape),
        }
        for field in ("weight", "bias"):
            state[f"patches.{field}"] = weights[f"embeddings.patch_embeddings.projection.{field}"]
        for index in range(len(self.blocks)):
            ours, theirs = f"blocks.{index}", f"encoder.layer.{index}"
            for number in (1, 2):
                state[f"{ours}.gain{number}"] = weights[f"{theirs}.layer_scale{number}.lambda1"]
            for name, their_name in _BLOCK_NAMES.items():
                for field in ("weight", "bias"):
                    state[f"{ours}.{name}.{field}"] = weights[f"{theirs}.{their_name}.{field}"]
        self.load_state_dict(state)


class TransformerDetector(AnchorFree):
    strides = (7, 14, 28)
    multiple_px = 28
    calibrated = False
    takes_hints = False

    def __init__(self, classes: int, depth: int = 10, frozen: int = 4, neck: int = 128) -> None:
        super().__init__()
        self.backbone = Dino(depth, frozen)
        self.gather = Conv(_TAPS * _WIDTH, 2 * neck, 1)
        self.middle = nn.Sequential(Conv(2 * neck, neck, 1), Residual(neck, neck))
        self.coarse = nn.Sequential(Conv(neck, neck, 3, 2), Residual(neck, neck))
        self.blend = Conv(neck, neck)
        self.spread = nn.Sequential(Conv(3 * neck, 2 * neck, 1), nn.PixelShuffle(2))
        self.heads = nn.ModuleList(head(width, width, classes) for width in (neck // 2, neck, neck))

    def load_pretrained(self) -> None:
        assert isinstance(self.backbone, Dino)
        self.backbone.take_from_dinov2(pretrained_weights("facebook/dinov2-small"))

    def forward(self, x: Tensor) -> list[Tensor]:
        gathered = self.gather(self.backbone(x))
        middle = self.middle(gathered)
        coarse = self.coarse(middle)
        middle = self.blend(middle + doubled(coarse))
        fine = self.spread(torch.cat([gathered, middle], 1))
        return [layer(level) for layer, level in zip(self.heads, (fine, middle, coarse), strict=True)]
