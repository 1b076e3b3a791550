"""The W3C SPARQL query, update and result-format tests, through `weir query`."""

import unittest

from tests.support import WEIR
from tests.w3c.manifest import isomorphic, parse_nquads
from tests.w3c.sparql_suite import (
    EXPECTED_QUADS,
    READERS,
    cases,
    expected_solutions,
    format_of,
    output_of,
    same_solutions,
)


def ask(case, *arguments):
    data = [word for argument in case.data_arguments() for word in ("--data", argument)]
    return output_of(WEIR, "query", *data, *arguments, case.request)


def dataset(files):
    return [
        (*(f"{term}.{number}" if term.startswith("_:") else term for term in quad), *name)
        for number, (graph, path) in enumerate(files)
        for name in [[f"<{graph}>"] if graph else []]
        for quad in EXPECTED_QUADS[path]
    ]


def check(case):
    """Raises AssertionError unless weir gives the expected result."""
    if case.data_after is not None:
        found, expected = parse_nquads(ask(case, "--dump", "-")), dataset(case.data_after)
        is_right = isomorphic(found, expected)
    elif case.form() in ("CONSTRUCT", "DESCRIBE"):
        found, expected = parse_nquads(ask(case, "--format", "nquads")), EXPECTED_QUADS[case.result]
        is_right = isomorphic(found, expected) and len(found) == len(set(found))
    else:
        found = READERS[format_of(case)](ask(case, "--format", format_of(case)))
        expected = expected_solutions(case)
        is_right = same_solutions(case, found, expected)
    if not is_right:
        raise AssertionError(f"{case.request}\nfound    {found}\nexpected {expected}")


class OneShot(unittest.TestCase):
    def run_suite(self, suite, least):
        self.assertGreaterEqual(len(cases(suite)), least)
        for case in cases(suite):
            with self.subTest(case.name):
                check(case)

    def test_query_1_0(self):
        self.run_suite("SPARQL 1.0 query", 280)

    def test_query_1_1(self):
        self.run_suite("SPARQL 1.1 query", 220)

    def test_update(self):
        self.run_suite("SPARQL 1.1 update", 90)

    def test_result_formats(self):
        self.run_suite("SPARQL 1.1 result formats", 10)
