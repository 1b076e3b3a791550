"""Checks that includes point one way, and that the core keeps clear of the outside world."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A layer may include its own headers and those of the layers before it.
CORE = ["weir", "base", "rdf", "store", "sparql", "rete", "engine", "database"]
LAYERS = [*CORE, "dialects", "placement", "connect", "cluster", "server", "cli"]
LINES_MAX = 800

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
OUTSIDE_WORLD = re.compile(
    r"(?<![\w.>])(?:printf|fprintf|puts|fputs|perror|exit|_exit|socket|clock_gettime|gettimeofday)"
    r"(?=\()|\btime(?=\(NULL)"
)


def faults_in(layer: str, file: Path) -> Iterator[tuple[int, str]]:
    text = file.read_text(encoding="utf-8")
    lines = text.splitlines()
    if len(lines) > LINES_MAX:
        yield LINES_MAX, f"the file is longer than {LINES_MAX} lines"
    for number, line in enumerate(lines, 1):
        match = INCLUDE.match(line)
        if match and match[1].split("/")[0] not in LAYERS[: LAYERS.index(layer) + 1]:
            yield number, f"{layer} may not include {match[1]}"
    if layer in CORE:
        code = COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), text)
        for call in OUTSIDE_WORLD.finditer(code):
            yield code.count("\n", 0, call.start()) + 1, f"the core may not call {call[0]}"


def main() -> int:
    faults = [
        f"{file.relative_to(ROOT)}:{line}: {message}"
        for layer in LAYERS
        for file in sorted((ROOT / ("include" if layer == "weir" else layer)).rglob("*.[ch]"))
        for line, message in faults_in(layer, file)
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
