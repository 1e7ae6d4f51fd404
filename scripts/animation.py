"""Join screenshots into one looping SVG that needs no script, font or other file."""

import re
from collections.abc import Sequence
from html import escape
from itertools import accumulate
from typing import NamedTuple
from xml.etree import ElementTree

_CAPTION_HEIGHT, _MARGIN, _KEY_LETTER_WIDTH = 64, 10, 15.7


class Frame(NamedTuple):
    """A screenshot from `svg_of`, the keys that led to it, and what they did."""

    svg: str
    keys: str
    caption: str
    seconds: float


def animate(frames: Sequence[Frame]) -> str:
    """Show the frames in turn. Where animation is off, the first one stays."""
    size = re.search(
        r'clip-terminal">\s*<rect [^>]*width="([\d.]+)" height="([\d.]+)', frames[0].svg
    )
    font = re.search(r"font-family: .*?;\s*font-size: .*?;", frames[0].svg)
    assert size and font
    width, height = (round(float(number)) + 2 * _MARGIN for number in size.groups())
    classes: dict[str, str] = {}
    ends = list(accumulate(frame.seconds for frame in frames))
    timing, groups = [], []
    for number, (frame, end) in enumerate(zip(frames, ends, strict=True)):
        start, stop = (100 * moment / ends[-1] for moment in (end - frame.seconds, end))
        timing.append(
            f"#f{number}{{animation:f{number} {ends[-1]:g}s step-end infinite}}"
            f"@keyframes f{number}{{0%{{visibility:hidden}}"
            f"{start:.2f}%{{visibility:visible}}{stop:.2f}%,100%{{visibility:hidden}}}}"
        )
        hidden = ' visibility="hidden"' if number else ""
        groups.append(
            f'<g id="f{number}"{hidden} transform="translate({_MARGIN},{_MARGIN})">'
            f"{_screen(frame.svg, classes)}{_caption(frame, height - _MARGIN)}</g>"
        )
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" xml:space="preserve"'
            f' viewBox="0 0 {width} {height + _CAPTION_HEIGHT}">',
            f"<style>text{{{font[0]}}}rect{{shape-rendering:crispEdges}}",
            ".caption{font-size:26px;fill:#fff}.key{font-size:26px;font-weight:bold;fill:#14161f}",
            *(f".{name}{{{style}}}" for style, name in classes.items()),
            "@media (prefers-reduced-motion:no-preference){",
            *timing,
            "}</style>",
            '<rect width="100%" height="100%" rx="8" fill="#292929"/>',
            *groups,
            "</svg>\n",
        ]
    )


def _screen(svg: str, classes: dict[str, str]) -> str:
    """Redraw a screenshot in a third of its bytes. `classes` names the styles of all frames."""
    styles = dict(re.findall(r"\.(t-r\d+) \{ (.*?) \}", svg))
    terminal = ElementTree.fromstring(svg)[-1]
    fills: list[tuple[str, str, float, float]] = []
    for cell in terminal.iterfind("{*}rect"):
        fill, y, x = cell.attrib["fill"], cell.attrib["y"], float(cell.attrib["x"])
        right = x + float(cell.attrib["width"])
        if fills and fills[-1][:2] == (fill, y):
            x = fills.pop()[2]
        fills.append((fill, y, x, right))
    parts = [
        f'<rect fill="{fill}" x="{x:g}" y="{y}" width="{right - x:g}" height="24.65"/>'
        for fill, y, x, right in fills
    ]
    for text in terminal.iterfind(".//{*}text"):
        if text.text and text.text.strip():
            name = classes.setdefault(styles[text.attrib["class"]], f"s{len(classes)}")
            place = " ".join(f'{key}="{text.attrib[key]}"' for key in ("x", "y", "textLength"))
            parts.append(f'<text class="{name}" {place}>{escape(text.text, quote=False)}</text>')
    return "".join(parts)


def _caption(frame: Frame, top: int) -> str:
    key_width = round((len(frame.keys) + 2) * _KEY_LETTER_WIDTH)
    return (
        f'<rect x="4" y="{top + 6}" width="{key_width}" height="42" rx="6" fill="#ffc777"/>'
        f'<text class="key" x="{4 + key_width // 2}" y="{top + 36}" text-anchor="middle">'
        f"{escape(frame.keys)}</text>"
        f'<text class="caption" x="{key_width + 24}" y="{top + 36}">{escape(frame.caption)}</text>'
    )
