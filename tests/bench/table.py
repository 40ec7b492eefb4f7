"""Results, as Markdown."""

from dataclasses import dataclass, field

EVENTS = "What is traced"


def figure(value: float, unit: str) -> str:
    return (f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}").strip()


@dataclass
class Row:
    cells: dict[str, str]

    def put(self, column: str, ours: float, unit: str, theirs: float | None = None) -> None:
        """With a peer's figure, ours over theirs follows in brackets; `?` if noise drowned one."""
        self.cells[column] = figure(ours, unit)
        if theirs is not None:
            self.cells[column] += f" ({ours / theirs:.2g})" if min(ours, theirs) > 0 else " (?)"


@dataclass
class Table:
    title: str
    rows: list[Row] = field(default_factory=list)

    def row(self, name: str) -> Row:
        self.rows.append(Row({self.title: name}))
        return self.rows[-1]

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row.cells))
        cells = [[row.cells.get(column, "") for column in columns] for row in self.rows]
        lines = [columns, ["---"] * len(columns), *cells]
        widths = [max(map(len, column)) for column in zip(*lines)]
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
