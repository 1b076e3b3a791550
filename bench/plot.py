"""A dot plot on a logarithmic axis, as SVG: a panel for each workload, a line for each engine."""

import math
from html import escape

from bench.harness import Samples, number

WIDTH, LEFT, RIGHT, LINE = 720, 130, 70, 19
INK, FAINT, MUTED, ACCENT = "#222", "#ddd", "#777", "#0b63c4"


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {attributes}>{escape(content)}</text>'


def dot_plot(title: str, panels: dict[str, dict[str, Samples]]) -> str:
    """The first line of each panel stands out. A bar through a dot spans its samples."""
    values = [v for panel in panels.values() for line in panel.values() for v in line.values]
    low, high = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
    height = LINE * (4 + sum(len(panel) + 1.5 for panel in panels.values()))

    def x_of(value: float) -> float:
        return LEFT + (math.log10(value) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:.0f}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(10, LINE, title, 'font-size="14" font-weight="bold"'),
    ]
    for power in range(low, high + 1):
        x = x_of(10**power)
        parts.append(f'<path d="M{x:.0f} {2 * LINE}V{height - 1.6 * LINE:.0f}" stroke="{FAINT}"/>')
        parts.append(text(x, height - LINE, number(10**power), 'text-anchor="middle"'))
    y = 1.0 * LINE
    for label, panel in panels.items():
        y += 1.5 * LINE
        parts.append(text(10, y, label, 'font-weight="bold"'))
        for index, (name, samples) in enumerate(panel.items()):
            y += LINE
            colour = MUTED if index else ACCENT
            first, last = x_of(min(samples.values)), x_of(max(samples.values))
            parts += [
                text(20, y, name),
                f'<path d="M{first:.0f} {y:.0f}H{last:.0f}" stroke="{colour}" stroke-width="2"/>',
                f'<circle cx="{x_of(samples.median):.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>',
                text(last + 9, y, number(samples.median)),
            ]
    return "\n".join([*parts, "</svg>\n"])
