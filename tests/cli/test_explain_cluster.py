"""How weir explain says that a cluster would divide statements. It needs no broker."""

from tests.cli.support import EACH, CliTest

STAR = "?o :sensor ?s ; :v ?v"
COUNTER = """DELETE { %s :n ?n } INSERT { %s :n ?m }
    WHERE { STREAM :in { ?s :v ?v } %s :n ?n BIND(?n + 1 AS ?m) }"""


class Plans(CliTest):
    def check(self, text, *expected, options=()):
        output = self.weir("explain", self.file("q.rq", text), *options).stdout
        lines = output.partition("With --cluster:\n")[2].splitlines()
        for line, part in zip(lines, expected, strict=True):
            self.assertIn(part, line)

    def test_what_keeps_nothing_is_split_by_event(self):
        self.check(EACH, "q: split by event")
        emitting = "INSERT { STREAM :x { ?s :v ?v } } WHERE { STREAM :in { ?s :v ?v } ?s a :T }"
        self.check(f"{emitting} ; ASK {{ STREAM :x {{ ?s :v 1 }} }}", "by event", "by event")

    def test_a_group_key_needs_the_triples_to_be_of_one_event(self):
        query = "SELECT ?s (AVG(?v) AS ?a) { STREAM :in [RANGE 1m] { %s } } GROUP BY ?s"
        self.check(query % f"GRAPH ?e {{ {STAR} }}", "split by ?s, as each group")
        self.check(query % STAR, "split by ?o into partial aggregates")

    def test_a_join_key(self):
        self.check(
            "SELECT ?v ?w { STREAM :a [RANGE 1m] { ?s :v ?v } "
            "STREAM :b [ALL] { ?t :of ?s ; :w ?w } }",
            "every partition gets the events with :",
        )
        self.check(
            "SELECT ?v ?t { STREAM :a [RANGE 1m] { ?s :v ?v } STREAM :b [ALL] { ?t :of ?s } }",
            "split by ?s, as each match has one value of it",
        )

    def test_a_key_in_static_data(self):
        query = """SELECT ?f (MAX(?v) AS ?m) { STREAM :in [RANGE 1m] { ?s :v ?v }
            ?s :room ?r . ?f :has ?r } GROUP BY ?f"""
        self.check(query, "split by ?f, reached through the static :room/^:has")
        mover = "INSERT { ?s :room ?r } WHERE { STREAM :moves { ?s :to ?r } }"
        self.check(f"{query} ; {mover}", "split by ?s into partial aggregates", "split by ?s")

    def test_state_is_split_by_its_subject(self):
        self.check(COUNTER % (("?s",) * 3), "split by ?s, which is the subject of all its state")
        self.check(COUNTER % ((":all",) * 3), "on one worker")

    def test_what_cannot_be_split(self):
        for text, reason in {
            "SELECT * { STREAM :in [EVENTS 5] { ?s :v ?v } }": "counts the events",
            "SELECT * { STREAM :in [ALL] { ?s :v ?v } } LIMIT 3": "LIMIT",
            "SELECT * { STREAM ?any [ALL] { ?s :v ?v } }": "every stream",
            "SELECT * { STREAM :in [ALL] { ?s :p+ ?o } }": "has no variable",
            "SELECT (RAND() AS ?r) { STREAM :in [ALL] { ?s :v ?v } }": "RAND()",
            "SELECT * { ?s :v ?v }": "on no worker, as it depends on no event",
        }.items():
            with self.subTest(text):
                self.check(text, reason)
        self.check(EACH, "keeps every event", options=["--retain", "keep"])

    def test_a_rule_that_may_run_away_keeps_all_together(self):
        rules = """INSERT { ?s :p ?o } WHERE { STREAM :in { ?s :p ?o } } ;
            INSERT { ?s :p ?t } WHERE { ?s :p ?o . ?o :p ?t }"""
        self.check(f"{EACH} ; {rules}", "'q.3', which may fire without end", "one", "one")
