"""Draws the headline ratios as an SVG bar chart on a logarithmic scale."""
import math
from xml.sax.saxutils import escape

WIDTH, LEFT, RIGHT, TOP, PITCH, BAR = 860, 400, 60, 56, 30, 18

STYLE = """
  text { font: 13px system-ui, sans-serif; fill: #24292f }
  .title { font-size: 15px; font-weight: 600 }
  .page { fill: #ffffff } .bar { fill: #2f6fbd } .grid { stroke: #d0d7de }
  @media (prefers-color-scheme: dark) {
    text { fill: #e6edf3 } .page { fill: #0d1117 } .bar { fill: #58a6ff } .grid { stroke: #30363d }
  }
"""


def _text(x, y, words, anchor="start", style=""):
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" class="{style}">'
            f"{escape(words)}</text>")


def draw(rows):
    decades = max(1, math.ceil(math.log10(max(row.ratio for row in rows))))
    bottom = TOP + PITCH * len(rows)

    def x_of(ratio):
        return LEFT + (WIDTH - LEFT - RIGHT) * max(0, math.log10(ratio)) / decades

    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 34}" '
             f'width="{WIDTH}" role="img">', f"<style>{STYLE}</style>",
             '<rect class="page" width="100%" height="100%"/>',
             _text(16, 30, "How many times as fast shaderd is (logarithmic scale)", style="title")]
    for decade in range(decades + 1):
        x = x_of(10 ** decade)
        parts += [f'<path class="grid" d="M{x:.0f} {TOP - 6}V{bottom}"/>',
                  _text(x, bottom + 18, f"{10 ** decade:,}x", "middle")]
    for index, row in enumerate(rows):
        y, end = TOP + PITCH * index, x_of(row.ratio)
        parts += [_text(LEFT - 10, y + 14, row.chart, "end"),
                  f'<rect class="bar" x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="{BAR}"/>',
                  _text(end + 6, y + 14, f"{row.ratio:,.{int(row.ratio < 20)}f}x")]
    return "\n".join([*parts, "</svg>", ""])
