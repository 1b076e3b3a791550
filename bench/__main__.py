"""Runs the measures in bench/measures, and prints their tables.

A measure is a module with a one-line docstring and `measure(options) -> str`, which returns
Markdown. With --write, that replaces the text between the lines <!-- bench NAME --> and
<!-- end --> in docs/performance.md.
"""

import argparse
import importlib
import os
import pkgutil
import re
import sys
from pathlib import Path

from bench import measures
from bench.harness import BUILD, ROOT, BenchError, Options, UnavailableError, run

PAGE = ROOT / "docs/performance.md"


def machine(options: Options) -> str:
    def setting(path: Path, pattern: str) -> str:
        found = re.search(pattern, path.read_text(), re.MULTILINE)
        return found[1] if found else "unknown"

    processor = setting(Path("/proc/cpuinfo"), r"^model name\s*: (.*)")
    flags = setting(BUILD / "Makefile", r"^CFLAGS = (.*)")
    compiler = run([*setting(BUILD / "Makefile", r"^CC = (.*)").split(), "--version"]).output
    return (
        f"{processor}, {len(os.sched_getaffinity(0))} cores; {compiler.decode().splitlines()[0]}, "
        f"`{flags}`.\nRuns of each trial: {options.repeats}. A figure is their median, with the "
        "least and the greatest in brackets.\n"
    )


def write_section(name: str, content: str) -> None:
    start = f"<!-- bench {name} -->\n"
    page = PAGE.read_text()
    if start not in page:
        page += f"\n## {name.capitalize()}\n\n{start}<!-- end -->\n"
    before, _, rest = page.partition(start)
    PAGE.write_text(before + start + content + rest[rest.index("<!-- end -->") :])


def main() -> int:
    modules = {
        found.name: importlib.import_module(f"bench.measures.{found.name}")
        for found in pkgutil.iter_modules(measures.__path__)
    }
    listing = "".join(
        f"  {name:13} {(m.__doc__ or '').splitlines()[0]}\n" for name, m in modules.items()
    )
    parser = argparse.ArgumentParser(
        prog="bench/run",
        epilog=f"measures:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="MEASURE", help="the default is all")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each trial (5)")
    purpose = parser.add_mutually_exclusive_group()
    purpose.add_argument("--quick", action="store_true", help="one small run of each trial")
    purpose.add_argument("--write", action="store_true", help="update docs/performance.md")
    given = parser.parse_args()
    if unknown := set(given.names) - set(modules):
        parser.error(f"there is no measure {min(unknown)}; choose from {', '.join(modules)}")
    options = Options(1 if given.quick else max(given.repeats, 1), given.quick, given.write)

    status = 0
    for name in ["machine", *(given.names or modules)]:
        print(f"## {name}\n", flush=True)
        try:
            content = machine(options) if name == "machine" else modules[name].measure(options)
        except UnavailableError as reason:
            print(f"Not measured: {reason}.\n")
        except BenchError as failure:
            print(f"FAILED: {failure}\n")
            status = 1
        else:
            print(content)
            if options.write:
                write_section(name, content)
    return status


if __name__ == "__main__":
    sys.exit(main())
