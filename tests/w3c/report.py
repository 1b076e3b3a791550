"""The table of docs/conformance.md. Each W3C test is one subtest of a method named here."""

import re
import sys
import unittest

from bench.harness import table
from tests.support import ROOT

SUITES = {
    "Turtle": "test_rdf.Conformance.test_turtle",
    "TriG": "test_rdf.Conformance.test_trig",
    "N-Triples": "test_rdf.Conformance.test_ntriples",
    "N-Quads": "test_rdf.Conformance.test_nquads",
    "RDF/XML": "test_rdf.Conformance.test_rdfxml",
    "SPARQL 1.0 and 1.1 syntax": "test_sparql_syntax",
    "SPARQL 1.0 query": "test_sparql.OneShot.test_query_1_0",
    "SPARQL 1.1 query": "test_sparql.OneShot.test_query_1_1",
    "SPARQL 1.1 update": "test_sparql.OneShot.test_update",
    "SPARQL 1.1 result formats": "test_sparql.OneShot.test_result_formats",
    "SPARQL 1.1 federation": "test_federation",
    "SPARQL 1.1 RDFS entailment": "test_entailment",
    "SPARQL 1.0 query, standing": "test_sparql_standing.Standing.test_query_1_0",
    "SPARQL 1.1 query, standing": "test_sparql_standing.Standing.test_query_1_1",
}


class Tally(unittest.TestResult):
    subtests = passed = 0

    def addSubTest(self, test, subtest, err):
        super().addSubTest(test, subtest, err)
        self.subtests += 1
        self.passed += err is None


def main():
    lines, is_clean = [], True
    for title, name in SUITES.items():
        tally = Tally()
        unittest.defaultTestLoader.loadTestsFromName(f"tests.w3c.{name}").run(tally)
        if not tally.subtests:
            sys.exit(
                f"{title} did not run: {(tally.skipped + tally.errors + tally.failures)[0][1]}"
            )
        for test, _ in tally.errors + tally.failures:
            print(f"failed: {test}", file=sys.stderr)
        is_clean &= tally.wasSuccessful()
        lines.append([title, tally.subtests, tally.passed])
    text = table(["Suite", "Tests", "Passed"], lines)
    print(text, end="")
    if "--write" in sys.argv:
        page = ROOT / "docs/conformance.md"
        page.write_text(re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end)", text, page.read_text()))
    return int(not is_clean)


if __name__ == "__main__":
    sys.exit(main())
