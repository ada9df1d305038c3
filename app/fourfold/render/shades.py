"""The colours of a heat map's tiles, on light and on dark paper."""

from typing import NamedTuple

import numpy as np

# Blue for right and orange for wrong stay apart for colour-blind readers.
LIGHT = {"paper": (255, 255, 255), "right": (23, 92, 160), "wrong": (186, 74, 12)}
DARK = {"paper": (20, 25, 31), "right": (38, 108, 182), "wrong": (184, 82, 20)}
# Black reads better than white above this luminance, and either has a contrast over 4.5 (WCAG).
EVEN_LUMINANCE = 0.179


class Shade(NamedTuple):
    fill: str
    ink: str


def shade(share: float, is_right: bool, theme: dict[str, tuple[int, int, int]]) -> Shade:
    # The root keeps a rare mistake visible beside a full cell.
    depth = 0.08 + 0.92 * share**0.6 if share else 0
    paper, full = np.array([theme["paper"], theme["right" if is_right else "wrong"]])
    colour = np.rint(paper + depth * (full - paper)).astype(int)
    luminance = ((colour / 255 + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    ink = "#000" if luminance > EVEN_LUMINANCE else "#fff"
    return Shade("#{:02x}{:02x}{:02x}".format(*colour), ink)
