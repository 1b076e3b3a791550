"""What the end-to-end tests share: where the build and the outside test data are."""

import os
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WEIR_BUILD", ROOT / "build")).resolve()
WEIR = BUILD / "weir"


def missing(what):
    """Skips the calling test, or fails it in CI, where nothing may be missing."""
    if os.environ.get("CI"):
        raise AssertionError(f"{what} is absent")
    raise unittest.SkipTest(f"{what} is absent")


def shared(*parts):
    """A path in the folder of outside test data that lies beside the project."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        missing("/".join(["../shared", *parts]))
    return path


def weir(*arguments, stdin="", cwd=None, timeout=120):
    """Runs the program to its end, and returns its status and output as text."""
    return subprocess.run(
        [WEIR, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        timeout=timeout,
        check=False,
    )
