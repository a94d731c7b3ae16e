"""What all tables share: comments, continued lines, and errors that name a line."""

from pathlib import Path


class TableError(Exception):
    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where}: {problem}")


def table_lines(path: Path) -> list[tuple[str, str]]:
    """Each logical line with its position. An indented line continues the one before."""
    lines: list[tuple[str, str]] = []
    for number, raw in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        text = raw.partition("#")[0].strip()
        if not text:
            continue
        if raw[0].isspace() and lines:
            where, start = lines.pop()
            lines.append((where, f"{start} {text}"))
        else:
            lines.append((f"{path}:{number}", text))
    return lines
