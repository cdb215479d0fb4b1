"""Writes simulated pens and corridors as a YOLO folder: `python -m pigdash.demo.pictures OUT [--count N]`."""

import random
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image
from rich.progress import track

from pigdash.demo.corridor import SimulatedCorridor
from pigdash.demo.pen import SimulatedPen
from pigdash.demo.world import World

FIRST_TRAINING_SEED = 10_000  # lower seeds belong to the demo, the tests and the benchmarks
MIN_VISIBLE = 0.2  # a pig that shows less of itself gets no label
SIZES = ((640, 360), (640, 360), (640, 360), (640, 480), (960, 540))


def training_scene(number: int) -> World:
    """The `number`th simulated scene for training, from 0, at the moment to photograph."""
    seed = FIRST_TRAINING_SEED + number
    rng = random.Random(f"picture {seed}")
    size = rng.choice(SIZES)
    world: World
    if number % 4 == 3:
        world = SimulatedCorridor(seed, 60, size, crowding=rng.uniform(0.6, 1), turning_back=0.25)
    else:
        world = SimulatedPen(
            seed,
            0 if rng.random() < 0.14 else rng.randint(4, rng.choice((16, 24, 40))),
            size,
            awake=rng.choice((0.0, 0.15, 0.15, 0.4, 0.7, 1.0)),
            piling=rng.choice((0.0, 0.0, rng.random())),
            hiding=rng.random() < 0.2,
            infrared=rng.random() < 0.2,
        )
    world.advance(rng.uniform(5, 20))
    return world


def yolo_labels(world: World, size: tuple[int, int]) -> str:
    """A line for the visible part of each pig: class 0, then the box's centre and size in 0..1."""
    truth = world.truth()
    boxes = truth.visible_boxes[truth.visible >= MIN_VISIBLE] / np.tile(size, 2)
    return "".join(
        f"0 {(x0 + x1) / 2:.5f} {(y0 + y1) / 2:.5f} {x1 - x0:.5f} {y1 - y0:.5f}\n" for x0, y0, x1, y1 in boxes
    )


def write_pictures(
    out: Annotated[Path, typer.Argument(help="The folder to fill.")],
    count: Annotated[int, typer.Option(min=1, help="How many pictures.")] = 400,
) -> None:
    """Writes labelled pictures of simulated pigs, to mix into a detector's training."""
    images, labels = out / "images" / "train", out / "labels" / "train"
    for folder in (images, labels):
        folder.mkdir(parents=True, exist_ok=True)
    for number in track(range(count), description="Rendering simulated pigs"):
        world, name = training_scene(number), f"simulated_{number:05}"
        picture = Image.fromarray(world.render())
        picture.save(images / f"{name}.jpg", quality=90)
        (labels / f"{name}.txt").write_text(yolo_labels(world, picture.size), encoding="utf-8")


if __name__ == "__main__":
    typer.run(write_pictures)
