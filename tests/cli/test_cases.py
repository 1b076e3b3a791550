"""The worked examples and the real traffic stream of the outside test data."""

import json
import subprocess
import sys
import tempfile
import tomllib
import unittest
from collections import Counter, defaultdict
from functools import cache

from tests.support import ROOT, WEIR, shared, weir

SUITES = ["core", "aarhus", "sparql", "windows", "csrbench", "rules"]


@cache
def verdicts(suite):
    """Runs a whole file of cases once: the faults of each case that failed."""
    cases = shared("cases", f"{suite}.toml")
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, shared("tools", "check-cases"), WEIR, cases, "--timeout", "120"],
            capture_output=True,
            text=True,
            cwd=folder,
            check=False,
        )
    body, _, summary = done.stdout.rstrip().rpartition("\n")
    faults = dict(part.split("\n", 1) for part in f"\n{body}".split(f"\nFAIL {suite}/")[1:])
    expected = f"{len(names_in(suite)) - len(faults)} passed, {len(faults)} failed"
    assert summary == expected, done.stdout + done.stderr
    return faults


def names_in(suite):
    path = ROOT.parent / "shared" / "cases" / f"{suite}.toml"
    if not path.exists():
        return ["all"]  # which is skipped, or fails in CI
    return [case["name"] for case in tomllib.loads(path.read_text())["case"]]


class Cases(unittest.TestCase):
    def check(self, suite, name):
        if name in verdicts(suite):
            self.fail(verdicts(suite)[name])


for suite in SUITES:
    for name in names_in(suite):
        setattr(Cases, f"test_{suite}_{name}", lambda self, s=suite, n=name: self.check(s, n))


class Aarhus(unittest.TestCase):
    def check_totals(self, stream, size):
        folder = shared("data", "aarhus")
        totals = json.loads((folder / "expected/totals.json").read_text())
        done = weir(
            *("run", "--data", "roads.ttl", "--rules", "queries/congestion.ru", stream),
            *(f"--query=queries/{name}.rq" for name in totals),
            cwd=folder,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        found = defaultdict(Counter)
        for line in done.stdout.splitlines():
            report = json.loads(line)
            added, removed = len(report["added"]), len(report["removed"])
            found[report["query"]].update(reports=added + removed > 0, added=added, removed=removed)
        self.assertEqual(found, {name: Counter(total[size]) for name, total in totals.items()})

    def test_seven_queries_together_on_the_sample(self):
        self.check_totals("sample.trig", "sample")

    def test_seven_queries_together_on_the_whole_stream(self):
        self.check_totals("traffic.trig.gz", "full")
