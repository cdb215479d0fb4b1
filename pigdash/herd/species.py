"""The animals that pigdash counts."""

from typing import Literal, get_args

Species = Literal["pig", "cattle", "horse", "sheep"]

# A detection's class_id is an index into this, whichever model made it.
SPECIES: tuple[Species, ...] = get_args(Species)

PLURALS: dict[Species, str] = {"pig": "pigs", "cattle": "cattle", "horse": "horses", "sheep": "sheep"}


def default_model(species: Species) -> str:
    return "pig" if species == "pig" else "grazing"


def in_words(counts: dict[Species, int]) -> str:
    """ "12 cattle, 1 horse"; a model's only species is named even at 0."""
    shown = {species: count for species, count in counts.items() if count or len(counts) == 1}
    parts = [f"{count:,} {species if count == 1 else PLURALS[species]}" for species, count in shown.items()]
    return ", ".join(parts) or "0 animals"


def likely_range(low: int, high: int) -> str:
    """To follow a count. A range of one number says nothing, and is left out."""
    return f", likely {low} to {high}" if low < high else ""
