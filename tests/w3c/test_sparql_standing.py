"""The W3C SELECT and ASK tests as standing queries, while their data comes and goes."""

import json
import os
import re
import unittest
from collections import Counter

from tests.support import BUILD, WEIR
from tests.w3c.sparql_suite import (
    Solutions,
    cases,
    expected_solutions,
    json_row,
    output_of,
    read_json,
    same_solutions,
)


def files_in_from(case):
    names = re.findall(r"(?i)\bfrom\s+(?:named\s+)?<([^>]*)>", case.request.read_text("utf-8"))
    return [((path := case.request.parent / name).as_uri(), path) for name in sorted(set(names))]


def counted(rows):
    return Counter(json.dumps(row, sort_keys=True) for row in rows)


class Standing(unittest.TestCase):
    def results(self, case, data):
        """The result with all the data and with none. Each must be the sum of the reports."""
        files = [word for graph, path in data for word in (graph or "", path)]
        seed = os.environ.get("WEIR_SEED", "1")
        total = Counter()
        for phase in output_of(BUILD / "standing-query", case.request, seed, *files).split("\n\n")[
            :2
        ]:
            *reports, result = map(json.loads, phase.split("\n"))
            for report in reports:
                self.assertLessEqual(counted(report["removed"]), total)
                total = total - counted(report["removed"]) + counted(report["added"])
            self.assertEqual(total, counted(result["added"]))
            yield list(map(json_row, result["added"]))

    def check(self, case):
        named = files_in_from(case)
        # With another base, FROM names no file, and so the store stays empty.
        base = ["--base", "urn:nowhere"] if named else []
        empty = read_json(output_of(WEIR, "query", *base, case.request))
        results = self.results(case, case.data + named)
        for rows, expected in zip(results, [expected_solutions(case), empty], strict=True):
            found = bool(rows) if case.form() == "ASK" else Solutions(empty.variables, rows)
            self.assertTrue(same_solutions(case, found, expected), f"\n{found}\n{expected}")

    def run_suite(self, suite, least):
        queries = [case for case in cases(suite) if case.form() in ("SELECT", "ASK")]
        self.assertGreaterEqual(len(queries), least)
        for case in queries:
            with self.subTest(case.name):
                self.check(case)

    def test_query_1_0(self):
        self.run_suite("SPARQL 1.0 query", 270)

    def test_query_1_1(self):
        self.run_suite("SPARQL 1.1 query", 210)
