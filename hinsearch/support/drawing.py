"""Tables as text for people to read. This imports rich, so import it late."""

from collections.abc import Sequence
from typing import Any, TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from hinsearch.support.text import for_terminal

# A pipe has no width, and rows must not be folded for it.
UNLIMITED_WIDTH = 100_000
# To fit a terminal, the wide columns are folded. Cutting a number short would be worse than passing the edge.
WIDE, MIN_FOLDED = 24, 12
GAP = 3


def draw(columns: Sequence[str], rows: Sequence[Sequence[Any]], file: TextIO) -> None:
    grid, texts, least_width = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), [], -GAP
    for heading, values in zip(columns, zip(*rows, strict=True), strict=True):
        if all(value is None for value in values):
            continue
        counts = all(isinstance(value, float) and value.is_integer() for value in values) and max(values) > 1
        texts.append([_text(int(value) if counts else value) for value in values])
        justify: JustifyMethod = "right" if any(type(value) in (int, float) for value in values) else "left"
        width = max(map(cell_len, [heading, *texts[-1]]))
        grid.add_column(Text(heading), justify=justify, no_wrap=width < WIDE, overflow="fold")
        least_width += GAP + (width if width < WIDE else MIN_FOLDED)
    for row in zip(*texts, strict=True):
        grid.add_row(*map(Text, row))
    console = Console(file=file, force_jupyter=False)
    console.width = max(console.width, least_width) if file.isatty() else UNLIMITED_WIDTH
    with console.capture() as drawn:
        console.print(grid)
    file.writelines(f"{line.rstrip()}\n" for line in drawn.get().split("\n")[:-1])


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.2e}" if 0 < abs(value) < 0.001 else f"{value:,.4f}"
        case _:
            return for_terminal(str(value))
