"""One colour and marker for each algorithm, in every figure."""

import zlib
from collections.abc import Iterable
from typing import Any

from langevin_bench.plotting.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY

Looks = dict[str, dict[str, Any]]

_BROWN, _WINE, _SALMON, _SLATE, _SAND = "#8C510A", "#882255", "#F4A582", "#4A6572", "#B8963E"
# A family shares a hue, but members that are drawn over each other differ in lightness. Markers tell in grey.
_BUILT_IN = {
    "ula": (BLACK, "o"),
    "sgula": (BLACK, "o"),
    "leimkuhler_matthews": (BLACK, "P"),
    "randomized_midpoint": (BLACK, "<"),
    "baoab": (BLACK, "D"),
    "sgld": (BLACK, "h"),
    "sgld_control_variate": (_SAND, "h"),
    "sgld_svrg": (_SAND, "H"),
    "heun": (_SAND, "^"),
    "theta_method": (_SAND, "v"),
    "variable_diffusion": (_SAND, "d"),
    "replica_exchange": (_SAND, "s"),
    "obabo": (_SLATE, "s"),
    "ubu": (_SLATE, "D"),
    "kinetic_euler": (_SLATE, "o"),
    "kinetic_exponential": (_SLATE, "^"),
    "tamed_obabo": (_SLATE, "p"),
    "tamed_ubu": (_SLATE, "h"),
    "tamed_sgula": (BLUE, "s"),
    "tamed_coordinatewise": (SKY, "D"),
    "tamed_split": (BLUE, "p"),
    "tamed_decaying": (BLUE, "h"),
    "mtula": (SKY, "^"),
    "ktula": (SKY, "p"),
    "stula": (SKY, "v"),
    "tusla": (SKY, "o"),
    "tsula_smooth": (RED, "^"),
    "tsula_clip": (_SALMON, "v"),
    "tsula_adaptive": (RED, "p"),
    "mala": (GREEN, "d"),
    "tamed_mala": (GREEN, ">"),
    "prox_mala": (GREEN, "P"),
    "hmc": (GREEN, "H"),
    "random_walk": (GREEN, "v"),
    "barker": (GREEN, "s"),
    "variable_diffusion_mala": (GREEN, "^"),
    "myula": (ORANGE, "<"),
    "skrock": (_BROWN, "p"),
    "prox_gradient": (PURPLE, "P"),
    "psgla": (_WINE, ">"),
    "mirror": (PURPLE, "D"),
    "reflected": (PURPLE, "s"),
    "yardstick/nuts": (GREY, "P"),
    "yardstick/mclmc": (_BROWN, "D"),
    "yardstick/annealing": (GREY, "v"),
}
# Tol's indigo, olive, purple, teal and rose, which no built-in algorithm has.
_OWN_COLOURS, _OWN_MARKERS = ("#332288", "#999933", "#AA4499", "#44AA99", "#CC6677"), "X<>*p"


def looks(algorithms: Iterable[str]) -> Looks:
    """The colour and marker of each algorithm, as arguments of `plot`.

    A user's own goes by its name, so it keeps its look from study to study, unless another here has taken it.
    """
    names, count = sorted(set(algorithms)), len(_OWN_COLOURS)
    pairs = {name: _BUILT_IN[name] for name in names if not is_own(name)}
    free: list[int] = []
    for index, name in enumerate(filter(is_own, names)):
        free, wish = free or list(range(count)), zlib.crc32(name.encode()) % count
        slot = next((slot for slot in free if slot >= wish), free[0])
        free.remove(slot)
        pairs[name] = _OWN_COLOURS[slot], _OWN_MARKERS[(slot + index // count) % count]
    return {name: {"color": colour, "marker": marker} for name, (colour, marker) in pairs.items()}


def is_own(algorithm: str) -> bool:
    return algorithm not in _BUILT_IN


def font_weight(algorithm: str) -> str:
    return "bold" if is_own(algorithm) else "normal"


def in_families(algorithms: Iterable[str]) -> list[str]:
    """Each name once, with families together and a user's own last."""
    names = set(algorithms)
    return [name for name in _BUILT_IN if name in names] + sorted(filter(is_own, names))
