"""Each rule set gives the expected output for its example."""

import unittest

from tests.library.support import QUERIES, SETS, example_of, timed
from tests.support import weir
from tests.w3c.manifest import parse_nquads, read_rdf, same_rows
from tests.w3c.sparql_suite import read_csv


class Examples(unittest.TestCase):
    def test_each_set_gives_its_expected_output(self):
        self.assertGreaterEqual(len(SETS), 28)
        for name, path in SETS.items():
            with self.subTest(name):
                done = weir("run", "--format=nquads", *example_of(path), cwd=path.parent)
                complaints = [line for line in done.stderr.splitlines() if "is late by" not in line]
                self.assertEqual((done.returncode, complaints), (0, []))
                expected = timed(read_rdf(path.with_suffix(".expected.trig")))
                self.assertTrue(same_rows(timed(parse_nquads(done.stdout)), expected), done.stdout)

    def test_each_mobility_query_gives_its_expected_rows(self):
        paths = sorted(QUERIES.glob("mobility/*.rq"))
        self.assertEqual(len(paths), 15)
        for path in paths:
            with self.subTest(path.stem):
                done = weir("run", "--format=csv", *example_of(path), cwd=path.parent)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                expected = path.with_suffix(".expected.csv").read_text()
                self.assertEqual(read_csv(done.stdout), read_csv(expected))
