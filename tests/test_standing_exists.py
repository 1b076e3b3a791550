"""In a standing query too, the outer row's values stand in an EXISTS as constants."""

import json
import tempfile
import unittest
from pathlib import Path

from tests.support import weir

PREFIX = "PREFIX : <urn:x:>\n"
TRIPLES = ":a :p :b . :b :p :c ."


class Substitution(unittest.TestCase):
    def check(self, pattern, expected):
        """The values of ?x, with the pattern over the store, in one event and in a window."""
        for form in ("%s", "STREAM :in { %s }", "STREAM :in [RANGE 1m] { %s }"):
            with self.subTest(form), tempfile.TemporaryDirectory() as folder:
                Path(folder, "data.ttl").write_text(PREFIX + TRIPLES)
                Path(folder, "q.rq").write_text(f"{PREFIX} SELECT ?x {{ {form % pattern} }}")
                event = f"{PREFIX} :e {{ {TRIPLES} }}"
                done = weir(
                    "run", "--data", "data.ttl", "--query", "q.rq", "-", stdin=event, cwd=folder
                )
                self.assertEqual(done.returncode, 0, done.stderr)
                rows = [
                    row for line in done.stdout.splitlines() for row in json.loads(line)["added"]
                ]
                self.assertEqual(
                    sorted(row["x"]["value"].removeprefix("urn:x:") for row in rows), expected
                )

    def test_minus_does_not_share_an_outer_variable(self):
        self.check("?x :p ?y FILTER EXISTS { ?x :p ?z MINUS { ?x :p ?y } }", ["a", "b"])

    def test_minus_shares_one_that_the_outer_row_leaves_unbound(self):
        self.check(
            "?x :p ?y OPTIONAL { ?y :p ?z } FILTER EXISTS { ?s :p ?z MINUS { ?t :p ?z } }", ["a"]
        )

    def test_a_path_of_length_zero_needs_no_node_of_the_graph(self):
        self.check("?s :p :b VALUES ?x { :c :absent } FILTER EXISTS { ?x :p* ?z }", ["absent", "c"])
        self.check("?s :p :b VALUES ?x { :absent } FILTER EXISTS { ?z (:q|:p?) ?x }", ["absent"])
