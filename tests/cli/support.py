"""Small streams and statements in a scratch folder, and a weir that is still running."""

import io
import json
import os
import select
import subprocess
import tempfile
import unittest
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support import WEIR, weir

EX = "http://example.org/"
PREFIXES = f"""PREFIX : <{EX}>
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
START = datetime(2026, 1, 1, tzinfo=UTC)
EACH = "SELECT ?s ?v { STREAM :in { ?s :v ?v } }"
PATIENCE = 30  # seconds; only a failing test waits this long


def stamp(seconds, start=START):
    return (start + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def event(seconds, triples, start=START):
    name = f":e{seconds}"
    time = f'"{stamp(seconds, start)}"^^xsd:dateTime'
    return f"{name} prov:generatedAtTime {time} .\n{name} {{ {triples} }}\n"


def counting(count):
    """Events at 0, 1, 2… seconds, each with its second as its value."""
    return "".join(event(n, f":a :v {n}") for n in range(count))


def reports(output):
    return [json.loads(line) for line in output.splitlines()]


def values(output, column="v"):
    return [row[column]["value"] for report in reports(output) for row in report["added"]]


def read_until(descriptor, end):
    """Reads a byte at a time, so that nothing after `end` is taken."""
    text = b""
    while not text.endswith(end):
        ready = select.select([descriptor], [], [], PATIENCE)[0]
        byte = os.read(descriptor, 1) if ready else b""
        if not byte:
            raise AssertionError(f"{end!r} did not come after {text!r}")
        text += byte
    return text.decode()


def use_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


class WholeWriter(io.BufferedWriter):
    """Holds nothing back. A raw write to a pipe may stop short, when a child's signal comes."""

    def write(self, data):
        count = super().write(data)
        self.flush()
        return count


class CliTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, text):
        """Writes Turtle, TriG or SPARQL after the usual prefixes, and returns the name."""
        (self.folder / name).write_text(PREFIXES + text, encoding="utf-8")
        return name

    def weir(self, *arguments, status=0, stdin=""):
        done = weir(*arguments, stdin=stdin, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def query(self, statements, events, *arguments, status=0):
        query, stream = self.file("q.rq", statements), self.file("in.trig", events)
        return self.weir("run", "--query", query, stream, *arguments, status=status)

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(
            [WEIR, *arguments], cwd=self.folder, bufsize=0, **pipes | options
        )
        if process.stdin:
            process.stdin = WholeWriter(process.stdin)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def next_line(self, process):
        return read_until(process.stdout.fileno(), b"\n")
