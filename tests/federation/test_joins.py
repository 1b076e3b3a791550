"""A pattern gives the same rows at an endpoint as in a local graph, in few requests."""

import json
import random
import re

from tests.cli.support import EX, PREFIXES
from tests.federation.support import CSV, JSON, TSV, XML, FederationTest
from tests.server.support import url

TERMS = r"""
:s :p :o, <http://example.org/é?a=1&b>, "", "a,\"b\"\t\\\r\n<&>é😀", "chat"@fr-CA, 1, -01, 1.50,
  1e3, true, "x"^^:type, "2026-01-01T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> .
"""
SHAPES = [
    "?a :p ?b . @{ ?b :q ?c }",
    "?a :p ?b OPTIONAL { @{ ?b :q ?c } }",
    "?a :p ?b OPTIONAL { ?b :r ?c . @{ ?c :q ?d } }",
    "?a :p ?b FILTER EXISTS { @{ ?b :q ?c } }",
    "?a :p ?b FILTER NOT EXISTS { ?b :r ?c . @{ ?c :q ?d } }",
    "?a :p ?b MINUS { @{ ?b :q ?c } }",
    "?a :p ?b { @{ ?b :q ?c } } UNION { @{ ?a :q ?c } }",
    "?a :p ?b . @{ ?b :q ?c } ?c :r ?d",
    "?a :p ?b . @{ ?b :q ?c } @{ ?c :q ?d }",
]


def canonical(results):
    return sorted(json.dumps(row, sort_keys=True) for row in results["results"]["bindings"])


def random_pattern(rng, depth, may_call=True):
    def part(calls=may_call):
        return random_pattern(rng, depth - 1, calls)

    def variable():
        return "?" + rng.choice("abcd")

    if not depth:
        triple = f"{variable()} :{rng.choice('pqr')} {variable()} ."
        return f"@{{ {triple} }}" if may_call and rng.random() < 0.5 else triple
    return rng.choice(
        [
            lambda: f"{part()} {part()}",
            lambda: f"{{ {part()} }} {{ {part()} }}",
            lambda: f"{part()} OPTIONAL {{ {part()} }}",
            lambda: f"{part()} MINUS {{ {part()} }}",
            lambda: f"{{ {part()} }} UNION {{ {part()} }}",
            lambda: f"{part()} FILTER(!BOUND({variable()}) || ?a != :n1)",
            lambda: f"{part()} FILTER NOT EXISTS {{ {random_pattern(rng, 0, may_call)} }}",
            lambda: f"{part()} {{ SELECT DISTINCT ?a ?b {{ {part()} }} ORDER BY ?a ?b LIMIT 4 }}",
            lambda: f"{part()} {{ SELECT ?a {{ {part()} }} GROUP BY ?a HAVING(COUNT(*) > 1) }}",
            lambda: f"{part()} VALUES {variable()} {{ :n0 :n1 UNDEF }}",
            lambda: f"{part()} @{{ {part(False)} }}" if may_call else part(),
        ]
    )()


class Joins(FederationTest):
    def set_up(self, local, remote, media=JSON):
        remote_file = self.write("remote.ttl", PREFIXES + remote)
        self.data = ["-d", self.write("local.ttl", PREFIXES + local), "-d", f"{EX}g={remote_file}"]
        self.site = self.relay(self.serve("--data", remote_file), media)

    def agree(self, pattern):
        """`@` marks the blocks that are remote. Returns the number of rows."""
        found, expected = (
            canonical(
                self.results(
                    f"SELECT * {{ {pattern.replace('@', at)} }}", self.site.url, *self.data
                )
            )
            for at in ["SERVICE <E> ", "GRAPH :g "]
        )
        self.assertTrue(found == expected, f"{pattern}\n{found[:5]}\n{expected[:5]}")
        return len(found)

    def test_ten_thousand_rows_take_few_requests_wherever_the_call_stands(self):
        local = "".join(f":a{i} :p :b{i} . :b{i} :r :b{i + 1} .\n" for i in range(10000))
        self.set_up(local, "".join(f":b{i} :q :b{i + 4} .\n" for i in range(0, 12000, 4)))
        for shape in SHAPES:
            with self.subTest(shape):
                self.site.asked.clear()
                self.assertGreater(self.agree(shape), 2000)
                self.assertLessEqual(len(self.site.asked), 20 * shape.count("@"))
                self.assertTrue(all("VALUES" in request.query for request in self.site.asked))

    def test_random_patterns(self):
        rng = random.Random(1)
        local, remote = (
            "".join(
                f":n{rng.randrange(4)} :{rng.choice('pqr')} :n{rng.randrange(4)} ."
                for _ in range(16)
            )
            for _ in range(2)
        )
        self.set_up(local, remote)
        counts = [self.agree(random_pattern(rng, rng.randint(1, 3))) for _ in range(60)]
        self.assertGreater(sum(map(bool, counts)), 30)

    def test_every_kind_of_term_goes_and_comes_back(self):
        for media in [JSON, XML, TSV]:
            with self.subTest(media):
                self.set_up(TERMS, TERMS, media)
                self.assertEqual(self.agree("@{ ?s ?p ?o OPTIONAL { ?o ?p ?none } }"), 12)
                self.assertEqual(self.agree(":s :p ?o @{ ?s ?p ?o }"), 12)
                self.assertEqual(self.agree("@{ :s :p :o }"), 1)
                self.assertEqual(self.agree("@{ :s :p :s }"), 0)

    def test_csv_gives_iris_and_strings_and_keeps_the_keys(self):
        self.set_up(TERMS, TERMS + ':t :q "a,\\"b\\"\\n", "note:1", :o .', CSV)
        self.assertEqual(self.agree("@{ ?s :q ?o }"), 3)
        self.assertEqual(self.agree(":s :p ?o @{ ?s :p ?o }"), 12)

    def test_blank_nodes_are_the_reply_s_own(self):
        self.set_up("_:x :p 1 .", "_:x :p 1, 2 .")
        self.assertEqual(self.agree("?s :p 1 @{ ?s :p ?o }"), 0)
        self.assertEqual(self.site.asked, [])
        count = (
            "SELECT (COUNT(DISTINCT ?s) AS ?n) { { ?s :p 1 } UNION { SERVICE <E> { ?s :p ?o } } }"
        )
        self.assertEqual(self.rows(count, self.site.url, *self.data), [("2",)])

    def test_the_pattern_is_sent_without_the_script_around_it(self):
        site = self.fixed('{"results": {"bindings": []}}')
        text = """BASE <http://example.org/base/> SELECT * { SERVICE <E> { # private
            ?s :p+ <rel>, "a  b"@en, "1"^^:t FILTER(?s<:z && :custom(?s)) } }"""
        self.assertEqual(self.rows(text, site.url), [])
        self.assertEqual(
            site.asked[0].query.replace(EX, ""),
            'SELECT * WHERE { ?s <p>+ <base/rel>, "a  b"@en, "1"^^<t> '
            "FILTER(?s< <z> && <custom>(?s)) }",
        )

    def test_a_variable_names_the_endpoints(self):
        self.set_up("", ":s :p 1 .")
        dead = self.dead_url()
        table = f'VALUES (?n ?e) {{ (1 <E>) (2 <{dead}>) (3 UNDEF) (4 "text") }}'
        text = f"SELECT ?n ?o {{ SERVICE SILENT ?e {{ ?s :p ?o }} {table} }}"
        found = self.rows(text, self.site.url, "--allow-remote", dead)
        self.assertEqual(found, [("1", "1"), ("2",), ("3",), ("4",)])
        self.assert_fails(self.run_query("ASK { SERVICE ?e {} }", dead), 1, "?e", "unbound")

    def test_an_update_of_weir_query_may_call(self):
        self.set_up("", ":s :p 1 .")
        text = "INSERT { ?s :q ?o } WHERE { SERVICE <E> { ?s :p ?o } } ; SELECT ?o { :s :q ?o }"
        self.assertEqual(self.rows(text, self.site.url), [("1",)])

    def test_the_server_calls_for_its_one_shot_queries(self):
        self.set_up("", ":s :p 1 . :t :p 2 .")
        dead = self.dead_url()
        server = self.serve("--allow-remote", self.site.url, "--allow-remote", dead)
        server.update("INSERT DATA { :s a :Thing }")
        pattern = f"{{ ?s a :Thing SERVICE <{self.site.url}> {{ ?s :p ?o }} }}"
        self.assertEqual(server.select(f"SELECT ?o {pattern}"), [("1",)])
        self.refused(
            server.get(url("/sparql", query=f"ASK {{ SERVICE <{dead}> {{}} }}")), 502, dead
        )
        self.assertEqual(len(self.site.asked), 1)
        self.assertEqual(re.findall(r"\(<(.*)> 0\)", self.site.asked[0].query), [EX + "s"])
