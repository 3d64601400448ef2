# SPDX-License-Identifier: GPL-2.0
"""Turns a terminal's screen, with its escape sequences, into SVG: standard input to standard output."""
import io
import sys

from rich.console import Console
from rich.text import Text

# Rich's own template makes the reader's browser fetch a font. This one names only local fonts.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
text {{ font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: {char_height}px; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">
{backgrounds}
{matrix}
</g>
</svg>
"""


def main() -> None:
    screen = Text.from_ansi(sys.stdin.read().rstrip("\n"))
    width = max(len(line) for line in screen.plain.splitlines())
    console = Console(file=io.StringIO(), record=True, width=width)
    console.print(screen, soft_wrap=True)
    sys.stdout.write(console.export_svg(title="sqsq top", code_format=TEMPLATE, unique_id="top"))


main()
