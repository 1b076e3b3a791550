"""Tuples as TriG, and weir's reports as plain values."""

import json
import tempfile
import unittest
from datetime import UTC, datetime
from pathlib import Path

from tests.support import weir

BASE = "http://example.org/"
START = int(datetime(2009, 1, 1, 12, tzinfo=UTC).timestamp())


def trig(tuples):
    """Each tuple is a dict whose `timed` counts seconds from START."""
    lines = [f"PREFIX : <{BASE}>", "PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>"]
    for number, row in enumerate(tuples):
        time = datetime.fromtimestamp(START + row["timed"], UTC).isoformat()
        pairs = " ; ".join(f":{k} {json.dumps(v)}" for k, v in row.items() if k != "timed")
        lines.append(
            f'_:e{number} <http://www.w3.org/ns/prov#generatedAtTime> "{time}"^^xsd:dateTime .'
            f" _:e{number} {{ [] {pairs} }}"
        )
    return "\n".join(lines) + "\n"


def seconds(text):
    return datetime.fromisoformat(text).timestamp() - START


def plain(term):
    kind = term.get("datatype", "").partition("#")[2]
    if kind == "dateTime":
        return seconds(term["value"])
    return round(float(term["value"]), 6) if kind and kind != "string" else term["value"]


def reports_of(output):
    """By query, a list of (time, rows added)."""
    reports = {}
    for report in map(json.loads, output.splitlines()):
        rows = [{name: plain(term) for name, term in row.items()} for row in report["added"]]
        time = seconds(report["time"]) if report["time"] else None
        reports.setdefault(report["query"], []).append((time, rows))
    return reports


def rows_of(reports):
    return [row for _, rows in reports for row in rows]


class LanguageCase(unittest.TestCase):
    extension = ""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def run_text(self, text, *options, **streams):
        """A stream is a list of tuples, or a file."""
        arguments = ["run", "--base", BASE, "-q", self.save(f"q{self.extension}", text), *options]
        for name, tuples in streams.items():
            file = tuples if isinstance(tuples, Path) else self.save(f"{name}.trig", trig(tuples))
            arguments += ["--stream", f"{name}={file}"]
        result = weir(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.warnings = result.stderr
        return reports_of(result.stdout)

    def assert_rows(self, found, expected):
        def key(row):
            return sorted(
                (k, v if isinstance(v, str) else f"{round(v, 6) + 0.0:.5f}") for k, v in row.items()
            )

        self.assertTrue(expected)
        self.assertTrue(
            sorted(map(key, found)) == sorted(map(key, expected)),
            f"{len(found)} rows for {len(expected)}: {found[:4]} for {expected[:4]}",
        )

    def assert_refusals(self, cases):
        """In each text, a ^ marks where the error points."""
        for marked, message in cases:
            with self.subTest(marked[:80]):
                name = f"q{self.extension}"
                self.save(name, marked.replace("^", ""))
                result = weir("translate", name, cwd=self.folder)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(message, result.stderr)
                if "^" in marked:
                    self.assertIn(f"{name}:1:{marked.index('^') + 1}:", result.stderr)
