"""Markdown tables of results."""


def format_figure(value: float) -> str:
    """Three significant digits, or two below 10."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 9.95 else f"{value:#.2g}"


def format_ratio(value: float | None) -> str:
    return "" if value is None else f"{format_figure(value)}x"


class Table:
    def __init__(self, *headings: str) -> None:
        self.headings = headings
        self.rows: list[tuple[str, ...]] = []

    def add(self, *cells: str) -> None:
        self.rows.append(cells)

    def __str__(self) -> str:
        # A peer or an instruction set that this machine lacks leaves an empty column.
        columns = [each for each in zip(self.headings, *self.rows, strict=True) if any(each[1:])]
        lines = ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]
        lines.insert(1, "|---|" + "--:|" * (len(columns) - 1))
        return "\n".join(lines)
