"""What the end-to-end tests share: where the build and the outside test data are."""

import fcntl
import os
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WEIR_BUILD", ROOT / "build")).resolve()
WEIR = BUILD / "weir"
PIPE_BYTES_MAX = 1 << 20  # what Linux allows anyone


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
    """Runs the program to its end, and returns its status and output as text.

    To weir a pause in a pipe says that no more is coming for now, which may change what it reads.
    So input that fits in a pipe is all there before it starts.
    """
    command = [WEIR, *map(str, arguments)]
    options = {"capture_output": True, "encoding": "utf-8", "cwd": cwd, "timeout": timeout}
    if len(data := stdin.encode()) > PIPE_BYTES_MAX:
        return subprocess.run(command, input=stdin, check=False, **options)
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        with open(writing, "wb") as entrance:
            fcntl.fcntl(entrance, fcntl.F_SETPIPE_SZ, len(data))
            entrance.write(data)
        return subprocess.run(command, stdin=pipe, check=False, **options)
