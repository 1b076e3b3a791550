"""What can be asked once can be left standing."""

from tests.cli.support import EX, CliTest, event, reports

DATA = """:a :p _:x ; :to :b . _:x :q _:y . _:y :r _:x ; :to :c .
:b :n 1 . :c :n 2 ; :to :d . :d :n 3 ."""


def triples(rows):
    parts = ("subject", "predicate", "object")
    return sorted(
        " ".join(
            "_" if row[part]["type"] == "bnode" else row[part]["value"].removeprefix(EX)
            for part in parts
        )
        for row in rows
    )


class Describe(CliTest):
    def test_it_gives_the_triples_that_it_gives_once(self):
        data = self.file("data.ttl", DATA)
        of_a = ["_ q _", "_ r _", "_ to c", "a p _", "a to b"]
        for text, expected in {
            "DESCRIBE :a :absent": of_a,
            "DESCRIBE :b ?x { ?x :n 99 }": ["b n 1"],
            "DESCRIBE * { ?x :n 2 ; :to ?y }": ["c n 2", "c to d", "d n 3"],
            "DESCRIBE :a ?x ?y { ?x :to :b OPTIONAL { ?x :none ?y } }": of_a,
            "DESCRIBE ?x { ?x :n ?n } ORDER BY DESC(?n) LIMIT 1": ["d n 3"],
        }.items():
            with self.subTest(text):
                query = self.file("q.rq", text)
                standing = self.weir("run", "--data", data, "--query", query)
                self.assertEqual(triples(reports(standing.stdout)[0]["added"]), expected)
                once = self.weir("query", "--data", data, "--format", "ntriples", query)
                self.assertEqual(len(once.stdout.splitlines()), len(expected))

    def test_it_follows_the_store(self):
        done = self.query(
            """DELETE { :a :p ?x } WHERE { STREAM :in { :a :cut true } :a :p ?x } ;
            REGISTER CHANGES about AS DESCRIBE :a""",
            event(1, ":a :cut true"),
            "--data",
            self.file("data.ttl", DATA),
        )
        last = reports(done.stdout)[-1]
        self.assertEqual(triples(last["removed"]), ["_ q _", "_ r _", "_ to c", "a p _"])

    def test_it_describes_what_each_event_names(self):
        done = self.query(
            "DESCRIBE ?s { STREAM :in { ?s :v ?v } }",
            event(1, ":b :v 1") + event(2, ":b :v 1, 2"),
            "--data",
            self.file("data.ttl", DATA),
        )
        self.assertEqual([triples(each["added"]) for each in reports(done.stdout)], [["b n 1"]] * 2)


class Large(CliTest):
    def test_a_union_of_thousands(self):
        union = " UNION ".join(f"{{ ?s :p{n} ?v }}" for n in range(2000))
        for pattern in (f"STREAM :in {{ {union} }}", f"STREAM :in [RANGE 1m] {{ {union} }}"):
            done = self.query(f"SELECT * {{ {pattern} }}", event(1, ":a :p0 1 ; :p1999 2 ; :q 3"))
            self.assertEqual(len(reports(done.stdout)[0]["added"]), 2)


class Equality(CliTest):
    """A filter that equates two variables joins by key where it can, and by value elsewhere."""

    TERMS = (":a", ":b", '"a"', '"a"@en', "1", "1.0", "1e0", "01", "true", '"1"^^xsd:boolean')

    def test_it_gives_what_a_cross_product_does(self):
        data = self.file("d.ttl", "".join(f":d{n} :w {t} .\n" for n, t in enumerate(self.TERMS)))
        terms = self.TERMS * 3
        events = "".join(event(n, f":e{n} :v {t} ; :w {terms[-n]}") for n, t in enumerate(terms))
        for left in ("STREAM :in { ?s :v ?x }", "STREAM :in [EVENTS 7] { ?s :v ?x }"):
            for right in ("?t :w ?y", "STREAM :in [EVENTS 9] { ?t :w ?y }", "VALUES ?y { 1 :a }"):
                for test in ("?x = ?y", "sameTerm(?y, ?x)"):
                    with self.subTest(left=left, right=right, test=test):
                        keyed, plain = (
                            self.query(
                                f"SELECT * {{ {left} {right} FILTER({each}) }}", events, "-d", data
                            ).stdout
                            for each in (test, f"IF({test}, true, false)")
                        )
                        self.assertGreater(len(reports(plain)), 5)
                        self.assertEqual(keyed, plain)


class Order(CliTest):
    def test_numbers_that_a_double_cannot_tell_apart(self):
        ascending = ['"-INF"^^xsd:double', "-" + "9" * 400, "-1e300", "0", "1e-70", "0.1"]
        ascending += ["0.10000000000000000001", "0.1e0", "1" + "0" * 50, "1" + "0" * 49 + "1"]
        ascending += ["1e60", "9" * 400, '"INF"^^xsd:double', '"text"']
        data = self.file("d.ttl", "".join(f":n{n} :v {t} .\n" for n, t in enumerate(ascending)))
        for order, step in (("?v", 1), ("DESC(?v)", -1)):
            queries = " ;\n".join(
                f"SELECT ?s {{ ?s :v ?v }} ORDER BY {order} OFFSET {n} LIMIT 1"
                for n in range(len(ascending))
            )
            done = self.weir("run", "--data", data, "--query", self.file("q.rq", queries))
            self.assertEqual(
                [each["added"][0]["s"]["value"] for each in reports(done.stdout)],
                [f"{EX}n{n}" for n in range(len(ascending))][::step],
            )
