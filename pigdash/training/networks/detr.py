"""DETR-ResNet-50 (Carion and others, 2020), which learnt cattle, horses, sheep and much else from COCO."""

import math

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn

from pigdash.training.networks.layers import IMAGENET_MEAN, IMAGENET_STD, pretrained_weights
from pigdash.training.networks.network import Network, Targets
from pigdash.training.overlap import eiou_loss

COCO_CLASSES = {"cattle": 21, "horse": 19, "sheep": 20}
_WIDTH = 256
_HEADS = 8
_QUERIES = 100
_BOX_WEIGHT = 2.5
_EMPTY_WEIGHT = 0.5
_NAMES = {
    "model.backbone.conv_encoder.model.": "backbone.",
    "model.input_projection": "backbone.input_projection",
    "model.": "",
    "downsample.0": "downsample",
    "decoder.layernorm": "norm",
    "bbox_predictor.": "shape.",
    "layers.": "",
    "query_position_embeddings.weight": "queries",
    "class_labels_classifier": "kinds",
}


class Bottleneck(nn.Module):
    """Its normalisations are folded into its convolutions, as DETR never trained them."""

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, width, 1)
        self.conv2 = nn.Conv2d(width, width, 3, stride, 1)
        self.conv3 = nn.Conv2d(width, 4 * width, 1)
        self.downsample = nn.Identity() if inputs == 4 * width else nn.Conv2d(inputs, 4 * width, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.conv3(self.conv2(self.conv1(x).relu()).relu()) + self.downsample(x)).relu()


class ResNet50(nn.Sequential):
    """Frozen, but for the projection to the transformer's width."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.relu, self.pool = nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
        for stage, (inputs, width, count) in enumerate([(64, 64, 3), (256, 128, 4), (512, 256, 6), (1024, 512, 3)], 1):
            rest = (Bottleneck(4 * width, width, 1) for _ in range(count - 1))
            self.add_module(f"layer{stage}", nn.Sequential(Bottleneck(inputs, width, min(stage, 2)), *rest))
        self.requires_grad_(False)
        self.input_projection = nn.Conv2d(2048, _WIDTH, 1)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(_WIDTH, _WIDTH) for _ in range(4))

    def forward(self, asking: Tensor, asked: Tensor, values: Tensor) -> Tensor:
        query, key, value = (
            layer(tokens).reshape(tokens.shape[0], -1, _HEADS, _WIDTH // _HEADS).transpose(1, 2)
            for layer, tokens in ((self.q_proj, asking), (self.k_proj, asked), (self.v_proj, values))
        )
        mixed = nn.functional.scaled_dot_product_attention(query, key, value)
        return self.out_proj(mixed.transpose(1, 2).reshape(asking.shape[0], -1, _WIDTH))


class Layer(nn.Module):
    """Of the encoder or, when it also reads the encoder's memory, of the decoder."""

    def __init__(self, reads: bool) -> None:
        super().__init__()
        self.self_attn, self.self_attn_layer_norm = Attention(), nn.LayerNorm(_WIDTH)
        if reads:
            self.encoder_attn, self.encoder_attn_layer_norm = Attention(), nn.LayerNorm(_WIDTH)
        self.fc1, self.fc2 = nn.Linear(_WIDTH, 8 * _WIDTH), nn.Linear(8 * _WIDTH, _WIDTH)
        self.final_layer_norm = nn.LayerNorm(_WIDTH)

    def forward(self, x: Tensor, places: Tensor, *memory: Tensor) -> Tensor:
        placed = x + places
        x = self.self_attn_layer_norm(x + self.self_attn(placed, placed, x))
        if memory:
            x = self.encoder_attn_layer_norm(x + self.encoder_attn(x + places, *memory))
        return self.final_layer_norm(x + self.fc2(self.fc1(x).relu()))


class Detr(Network):
    """`forward` returns 100 boxes in pixels, and their logits for each COCO class. `depth` is the decoder's."""

    takes_hints = False

    def __init__(self, classes: int = len(COCO_CLASSES), depth: int = 6) -> None:
        super().__init__()
        if classes != len(COCO_CLASSES):
            raise ValueError(f"its species are {', '.join(COCO_CLASSES)}")
        self.backbone = ResNet50()
        self.encoder = nn.ModuleList(Layer(reads=False) for _ in range(6))
        self.decoder = nn.ModuleList(Layer(reads=True) for _ in range(depth))
        self.queries = nn.Parameter(torch.randn(1, _QUERIES, _WIDTH))
        self.norm = nn.LayerNorm(_WIDTH)
        self.kinds = nn.Linear(_WIDTH, 92)
        self.shape = nn.ModuleList(nn.Linear(_WIDTH, width) for width in (_WIDTH, _WIDTH, 4))

    def load_pretrained(self) -> None:
        weights = pretrained_weights("facebook/detr-resnet-50")
        for theirs, ours in _NAMES.items():
            weights = {name.replace(theirs, ours): value for name, value in weights.items()}
        for name in [name.removesuffix(".running_var") for name in weights if name.endswith(".running_var")]:
            conv = name.replace("downsample.1", "downsample").replace("bn", "conv")
            gain = weights[f"{name}.weight"] / (weights[f"{name}.running_var"] + 1e-5).sqrt()
            weights[f"{conv}.weight"] = weights[f"{conv}.weight"] * gain.view(-1, 1, 1, 1)
            weights[f"{conv}.bias"] = weights[f"{name}.bias"] - gain * weights[f"{name}.running_mean"]
        self.load_state_dict({name: weights[name].reshape(value.shape) for name, value in self.state_dict().items()})

    def forward(self, x: Tensor) -> list[Tensor]:
        features = self.backbone((x - IMAGENET_MEAN.to(x.device)) / IMAGENET_STD.to(x.device))
        memory, places = features.flatten(2).transpose(1, 2), _positions(features[0, 0].float())
        for layer in self.encoder:
            memory = layer(memory, places)
        state, placed = torch.zeros_like(self.queries).expand(x.shape[0], -1, -1), memory + places
        for layer in self.decoder:
            state = layer(state, self.queries, placed, memory)
        state = self.norm(state)
        centre, size = self.shape[2](self.shape[1](self.shape[0](state).relu()).relu()).float().sigmoid().chunk(2, 2)
        sides_px = torch.stack([torch.ones_like(edge).float().sum() for edge in (x[0, 0, 0], x[0, 0, :, 0])] * 2)
        return [torch.cat([centre - size / 2, centre + size / 2], 2) * sides_px, self.kinds(state)]

    def decode(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        chances = maps[1].softmax(2)  # sliced, because NCNN cannot index by a list
        return maps[0], torch.cat([chances[..., index : index + 1] for index in COCO_CLASSES.values()], 2)

    def loss(self, maps: list[Tensor], targets: list[Targets]) -> Tensor:
        """Each animal teaches the one guess that fits it best. The others may be any of COCO's other classes."""
        boxes, scores = self.decode(maps)
        total = boxes.new_zeros(())
        for picture, truth in enumerate(targets):
            box_losses = _BOX_WEIGHT * eiou_loss(boxes[picture, :, None], truth.boxes)
            chances = scores[picture][:, truth.classes]
            guesses, animals = linear_sum_assignment((box_losses - 2 * chances).detach().cpu())
            losses = -_EMPTY_WEIGHT * (1 - scores[picture].sum(1)).clamp(min=1e-6).log()
            losses[guesses] = (box_losses - chances.clamp(min=1e-6).log())[guesses, animals]
            total = total + losses.sum()
        return total / max(2 * len(targets), sum(len(truth.boxes) for truth in targets))


def _positions(cells: Tensor) -> Tensor:
    """DETR's sine and cosine code for each cell of a (rows, columns) map: (rows × columns, 256)."""
    periods = 10000 ** (torch.arange(_WIDTH // 4, device=cells.device) / (_WIDTH // 4))
    counts = [torch.ones_like(cells).cumsum(axis) for axis in (0, 1)]
    angles = torch.cat([(count / count[-1, -1] * 2 * math.pi).reshape(-1, 1) / periods for count in counts], 1)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)
