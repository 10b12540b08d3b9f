"""The panels that a kind is drawn in, which follow from how it is kept."""

from dataclasses import dataclass
from functools import cache

from hydrotone.stream.core.kind import Gram
from hydrotone.tools.results.grams import Scale

FLOOR = "floor_db"
_SCALES = {"hz": Scale(-20.0, 0.5), "deg": Scale(-10.0, 0.125)}


@dataclass(frozen=True)
class Panel:
    """One layer of a waterfall, over the layer `floor_db` if there is one."""

    name: str
    title: str
    kind: str
    gram: Gram
    layer: str

    @property
    def has_floor(self) -> bool:
        return FLOOR in self.gram.layers or self.gram.fan

    @property
    def scale(self) -> Scale:
        return _SCALES[self.gram.unit]


@cache
def panels_of(kind: str, gram: Gram) -> list[Panel]:
    layers = [layer for layer in gram.layers if layer != FLOOR]
    if len(layers) == 1:
        return [Panel(kind, gram.title, kind, gram, layers[0])]
    words = {layer: layer.removesuffix("_db") for layer in layers}
    return [Panel(f"{kind}-{word}", f"{gram.title}: {word}", kind, gram, layer) for layer, word in words.items()]
