"""Input past a limit is refused by name, with the default limits, in 1 GB and little time."""

import functools
import gzip
import json
import re
import resource
import subprocess
import unittest
import zlib
from unittest import mock

from tests.cli.support import EACH, EX, PREFIXES, CliTest, counting, event, reports, values
from tests.server.support import Server, url
from tests.support import ROOT, WEIR

MEBI = 1 << 20
CPU_SECONDS = 20  # many times what any of them takes: it tells a refusal from a hang
RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">'
EXPONENTIAL = "^(a|aa)+(b|c)(?:a|b)$"
THOUSAND = "".join(f":s{n} :p {n} .\n" for n in range(1000))
PRODUCT = "?a :p ?b . ?c :p ?d . ?e :p ?f . ?g :p ?h"


def is_sanitized():
    return re.search(rb"__[at]san_init", WEIR.read_bytes()) is not None


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (1000 * MEBI, 1000 * MEBI))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def packed(start, piece, size):
    """A gzip file of `start` and then about `size` bytes of `piece`, in many members."""
    member = zlib.compress(piece * (4 * MEBI // len(piece)), 9, wbits=31)
    return gzip.compress(start.encode()) + member * (size // (4 * MEBI))


@unittest.skipIf(is_sanitized(), "a sanitizer needs far more address space")
class Defaults(CliTest):
    def refuses(self, limit, *arguments):
        done = subprocess.run(
            [WEIR, *arguments],
            cwd=self.folder,
            preexec_fn=confine,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertIn(done.returncode, (1, 2), done.stderr)
        self.assertRegex(done.stderr, rf"limit.*\b{limit}\b")
        return done

    def raw(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def refuses_data(self, limit, name):
        self.refuses(limit, "query", "--data", name, "-e", "ASK {}")

    def refuses_events(self, limit, name):
        return self.refuses(limit, "run", "--query", self.file("q.rq", EACH), name)

    def refuses_query(self, limit, text, *arguments):
        self.refuses(limit, "query", self.file("q.rq", text), *arguments)

    def refuses_standing(self, limit, text, *arguments):
        stream = self.file("in.trig", counting(1))
        return self.refuses(limit, "run", "--rules", self.file("r.ru", text), stream, *arguments)

    def test_huge_literal(self):
        name = self.raw("in.ttl.gz", packed('<x:a> <x:p> "', b"a", 80 * MEBI))
        self.refuses_data("term-size", name)
        self.refuses_events("term-size", name)

    def test_event_of_many_triples(self):
        objects = ",".join(["1"] * 2_100_000)
        name = self.file("in.trig", event(1, f":a :v {objects}") + event(2, ":a :v 7"))
        self.assertEqual(values(self.refuses_events("event-triples", name).stdout), ["7"])

    def test_event_of_long_names(self):
        objects = ", ".join(f"long:n{n}" for n in range(200_000))
        text = f"PREFIX long: <x:{'a' * 8000}>\n{event(1, ':a :v ' + objects)}{event(2, ':a :v 7')}"
        name = self.file("in.trig", text)
        self.assertEqual(values(self.refuses_events("event-size", name).stdout), ["7"])
        self.refuses_data("memory", name)

    def test_deep_data(self):
        deep = 200_000
        for limit, name, text in [
            ("data-nesting", "in.ttl", "<x:a> <x:p> " + "[ <x:p> " * deep),
            ("data-nesting", "in.trig", "{ <x:a> <x:p> " + "(" * deep),
            ("markup-nesting", "in.rdf", RDF + "<e:T><e:p>" * deep),
            ("markup-nesting", "in.html", "<html><body>" + "<div>" * deep),
        ]:
            with self.subTest(name):
                self.refuses_data(limit, self.raw(name, text))
                self.refuses_events(limit, name)
        line = '{"time": "2024-01-01T00:00:00Z", "a": ' + "[" * deep + "\n"
        self.refuses_events("json-nesting", self.raw("in.jsonl", line))

    def test_deep_statements(self):
        for start, piece in [
            ("ASK", "{"),
            ("ASK { FILTER", "("),
            ("ASK { ?s", "("),
            ("ASK {", "("),
        ]:
            with self.subTest(start):
                self.refuses_query("query-nesting", start + piece * 100_000)
        formula = self.raw("q.aql", "s: Filter(" + "(" * 100_000)
        self.refuses("language-nesting", "translate", formula)
        subqueries = self.raw("q.aql", "(" * 1000)
        self.refuses("language-nesting", "translate", subqueries)

    def test_the_deepest_statements_fit_the_stack(self):
        most = ["--limit", "query-nesting=none", "--limit", "expression-length=none"]
        for text in [
            "{" * 399 + "?s ?p ?o" + "}" * 399,
            "{ FILTER" + "(" * 398 + "1" + ")" * 398 + "}",
            "{ ?s ?p ?o FILTER(?o" + " + ?o" * 1990 + ") }",
            "{ ?s ?p ?o" + " OPTIONAL { ?s ?p ?o }" * 1990 + "}",
        ]:
            query, data = self.file("q.rq", "ASK " + text), self.file("d.ttl", ":a :p 1 .")
            self.assertTrue(json.loads(self.weir("query", "--data", data, query, *most).stdout))
            self.weir("run", "--data", data, "--query", query, *most)

    def test_long_statements(self):
        self.refuses_query("expression-length", "ASK { FILTER(1" + " + ?a" * 100_000 + ") }")
        self.refuses_query("query-parts", "ASK { FILTER(1 IN (" + "1, " * 1_100_000 + "1)) }")
        self.refuses_query("query-patterns", "ASK { " + "?s ?p ?o . " * 11_000 + "}")
        self.refuses_query("query-triples", "INSERT DATA { :a :p " + "1," * 2_100_000 + "1 }")
        self.refuses("query-size", "query", self.raw("q.rq.gz", packed("", b" ", 80 * MEBI)))

    def test_string_that_doubles(self):
        steps = " ".join(f"BIND(CONCAT(?s{n}, ?s{n}) AS ?s{n + 1})" for n in range(40))
        self.refuses_query(
            "term-size", f"SELECT (STRLEN(?s40) AS ?n) {{ BIND('a' AS ?s0) {steps} }}"
        )

    def test_exponential_regex(self):
        self.refuses_query("regex-work", f"ASK {{ FILTER REGEX('{'a' * 99}b!', '{EXPONENTIAL}') }}")
        # No one place of the text passes the limit.
        self.refuses_query(
            "regex-work", f"ASK {{ FILTER REGEX('{('a' * 20 + '!') * 9999}', '(a+)+$') }}"
        )
        self.refuses_query("regex-size", f"ASK {{ FILTER REGEX('a', '{'a' * 40_000}') }}")

    def test_exponential_regex_in_a_standing_query(self):
        query = f"SELECT ?v {{ STREAM :in {{ ?s :v ?v FILTER REGEX(?v, '{EXPONENTIAL}') }} }}"
        events = event(1, f":a :v '{'a' * 99}b!'") + event(2, ":a :v 'aaba'")
        arguments = ["--query", self.file("q.rq", query), self.file("in.trig", events)]
        self.assertEqual(values(self.refuses("regex-work", "run", *arguments).stdout), ["aaba"])

    def test_gzip_bomb(self):
        name = self.raw("in.ttl.gz", packed("", b" " * 999 + b"\n", 4000 * MEBI))
        self.refuses_data("unpacked-size", name)
        self.refuses_events("unpacked-size", name)

    def test_long_line(self):
        start = "time,air\n2024-01-01T00:00:00Z,1\n2024-01-01T00:00:01Z,"
        self.refuses_events("line-size", self.raw("in.csv.gz", packed(start, b"1", 80 * MEBI)))

    def test_endless_rules(self):
        seed = "INSERT { :a :n 1 } WHERE { STREAM :in { ?s :v ?v } } ;"
        self.refuses_standing(
            "rounds", seed + "INSERT { :a :n ?m } WHERE { :a :n ?n BIND(?n + 1 AS ?m) }"
        )
        self.refuses_standing(
            "store-changes", seed + "INSERT { [] :n 1 . [] :n 1 } WHERE { ?s :n 1 }"
        )
        echo = "INSERT { STREAM :in { :a :v 1 } } WHERE { STREAM :in { ?s :v ?v } }"
        self.refuses_standing("generations", echo)
        self.refuses_standing("emitted-events", f"{echo} ; {echo}")

    def test_exploding_join(self):
        data = ["--data", self.file("data.ttl", THOUSAND)]
        self.refuses_query("query-memory", f"SELECT * {{ {PRODUCT} }} ORDER BY ?h", *data)
        self.refuses_query("query-work", f"SELECT (COUNT(*) AS ?n) {{ {PRODUCT} }}", *data)
        self.refuses_standing("memory", f"SELECT * {{ {PRODUCT} }}", *data)
        view = f"REGISTER VIEW :all AS CONSTRUCT {{ ?a :with ?h }} {{ {PRODUCT} }}"
        self.refuses_standing("memory", view, *data)
        done = self.refuses_standing(
            "query-memory", f"SELECT * {{ STREAM :in {{ ?s :v ?v }} {PRODUCT} }} ; {EACH}", *data
        )
        self.assertEqual(values(done.stdout), ["0"])

    def test_a_server_outlasts_them(self):
        data = self.file("data.ttl", THOUSAND)
        confined = functools.partial(subprocess.Popen, preexec_fn=confine)
        with mock.patch("subprocess.Popen", confined):
            server = Server(["--data", data], self.folder)
        self.addCleanup(server.stop)
        ordered = url("/sparql", query=f"{PREFIXES} SELECT * {{ {PRODUCT} }} ORDER BY ?h")
        bomb = packed("", b" ", 2000 * MEBI)
        for limit, answer in [
            ("query-memory", server.get(ordered)),
            ("memory", server.request("PUT", "/queries/q", f"{PREFIXES} SELECT * {{ {PRODUCT} }}")),
            ("message-size", server.request("POST", "/streams", bomb, Content_Encoding="gzip")),
        ]:
            self.assertRegex(answer.complaint, rf"limit.*\b{limit}\b")
        self.assertEqual(server.select("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"), [("1000",)])


class Explosions(CliTest):
    """Statements that stand well, until a later input makes their results explode."""

    CUBE = "?a :p ?b . ?c :p ?d . ?e :p ?f"
    DERIVED = "SELECT ?s ?v { STREAM :in { :a :v ?v } OPTIONAL { ?s :with :a } } ORDER BY ?s"

    def run_over(self, statements, size, *limits):
        burst = " ".join(f":s{n} :p {n} ." for n in range(size))
        events = [(1, ":a :p 1 ; :v 1"), (2, burst + " :a :v 2"), (30, ":a :v 3")]
        arguments = [f"--limit={limit}" for limit in limits]
        return self.query(statements, "".join(event(*e) for e in events), *arguments, status=1)

    def derived(self, done):
        rows = [row for report in reports(done.stdout) for row in report["added"]]
        return [(row["v"]["value"], row.get("s", {}).get("value", "")[len(EX) :]) for row in rows]

    def view(self, template, pattern):
        return f"REGISTER VIEW DEFAULT AS CONSTRUCT {{ {template} }} WHERE {{ {pattern} }} ; "

    def test_a_view_is_withdrawn_and_others_keep_their_quads(self):
        views = self.view(
            "?a :with ?c, ?e . :own :with :a . :both :with :a",
            f"STREAM :in [ALL] {{ {self.CUBE} }}",
        )
        views += self.view(":both :with :a", "STREAM :in [ALL] { :a :p 1 }")
        views += self.view(":loop :with :a", "{ :own :with :a } UNION { :loop :with :a }")
        done = self.run_over(views + self.DERIVED, 200, "query-memory=8M")
        self.assertRegex(done.stderr, "'q.1' passed .*limit query-memory=8M")
        first = [("1", name) for name in ("a", "both", "loop", "own")]
        self.assertEqual(self.derived(done), [*first, ("2", "both"), ("3", "both")])

    def test_an_event_that_derives_too_much_is_rolled_back(self):
        view = self.view("?a ?c ?e . ?a :with ?c", f"STREAM :in [ALL] {{ {self.CUBE} }}")
        for limit, room in [("store-changes=40000", "16M"), ("memory=24M", "none")]:
            done = self.run_over(view + self.DERIVED, 55, limit, f"query-memory={room}")
            self.assertIn(f"(limit {limit})", done.stderr)
            self.assertEqual(self.derived(done), [("1", "a"), ("3", "a")])

    def test_an_expiry_stands_without_the_view_that_it_sets_off(self):
        views = self.view(":kept :with :a", "STREAM :in [ALL] { :a :p 1 }")
        views += self.view(
            ":count :with :a ; :n ?n",
            "{ STREAM :in [ALL] { :a :p ?n } "
            "FILTER NOT EXISTS { STREAM :in [RANGE 10s] { :a :p 1 } } }"
            " UNION { :count :n ?m BIND(?m + 1 AS ?n) }",
        )
        done = self.run_over(views + self.DERIVED, 1, "view-passes=20")
        self.assertRegex(done.stderr, r"(?s)limit view-passes=20.*'q\.2' passed its limit")
        self.assertEqual(self.derived(done), [("1", "kept"), ("2", "kept"), ("3", "kept")])

    def test_a_query_that_fills_the_memory_gives_it_back(self):
        cube = f"{{ STREAM :in [ALL] {{ {self.CUBE} }} }}"
        for query in [
            f"SELECT ?a ?c ?e (COUNT(*) AS ?n) {cube} GROUP BY ?a ?c ?e HAVING (?n > 1)",
            f"SELECT DISTINCT ?a ?c ?e {{ {cube} FILTER(?a != :a) }} OFFSET 1000000",
        ]:
            done = self.run_over(f"{query} ; {EACH}", 70, "memory=24M", "query-memory=none")
            self.assertIn("'q.1' ran out of memory (limit memory=24M)", done.stderr)
            self.assertEqual(values(done.stdout), ["1", "2", "3"])

    def test_copies_of_one_row(self):
        parts = "{ SELECT ?k { STREAM :in [ALL] { ?s :p ?o } FILTER(?s != :a) } }" * 5
        done = self.run_over(f"SELECT ?k {{ {parts} }} ; {EACH}", 200, "query-memory=8M")
        self.assertRegex(done.stderr, "'q.1' passed .*limit query-memory=8M")
        self.assertEqual(values(done.stdout), ["1", "2", "3"])

    def test_a_server_withdraws_the_view_and_recovers_alike(self):
        arguments = ["--db", "state.weir", "--limit=query-memory=8M"]
        server = Server(arguments, self.folder)
        self.addCleanup(server.stop)
        view = self.view("?a ?c ?e", self.CUBE)
        server.request("PUT", "/queries/v", PREFIXES + view)
        count = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
        server.update("INSERT DATA { :a :p 1 }")
        self.assertEqual(server.select(count), [("2",)])
        server.update(f"INSERT DATA {{ {' '.join(f':s{n} :p {n} .' for n in range(200))} }}")
        self.assertEqual(server.select(count), [("201",)])
        server.stop()
        server = Server(arguments, self.folder)
        self.addCleanup(server.stop)
        self.assertEqual(server.select(count), [("201",)])

    def test_a_view_may_outgrow_a_query_after_a_restart_too(self):
        arguments = ["--db", "state.weir", "--limit=query-work=50"]
        server = Server(arguments, self.folder)
        self.addCleanup(server.stop)
        server.request("PUT", "/queries/v", PREFIXES + self.view("?a ?c ?e", self.CUBE))
        server.stop()
        server = Server(arguments, self.folder)
        self.addCleanup(server.stop)
        server.update("INSERT DATA { :a :p 1 . :b :p 1 . :c :p 1 . :d :p 1 . :e :p 1 }")
        self.assertEqual(server.select("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"), [("130",)])


class Settings(CliTest):
    def test_a_limit_is_exact_and_can_be_raised(self):
        events = event(1, ":a :v 1, 2, 3")
        self.assertIn(
            "limit event-triples=2",
            self.query(EACH, events, "--limit", "event-triples=2", status=1).stderr,
        )
        self.assertEqual(len(values(self.query(EACH, events, "--limit=event-triples=3").stdout)), 3)

    def test_an_input_may_emit_over_a_million_events(self):
        numbers = f"VALUES ?%s {{ {' '.join(map(str, range(1050)))} }}"
        rule = "INSERT { STREAM :out { :a :v 1 } } WHERE { STREAM :in { ?s :v ?v } "
        rule += f"{numbers % 'a'} {numbers % 'b'} }}"
        done = self.query(f"{rule} ; {EACH}", event(1, ":a :v 7"))
        self.assertEqual(values(done.stdout), ["7"])

    def test_bad_settings_are_explained(self):
        for setting, complaint in [
            ("round=5", "did you mean 'rounds'"),
            ("rounds", "expected NAME=VALUE"),
            ("rounds=5K", "expected a number from 1"),
            ("rounds=-1", "expected a number from 1"),
            ("term-size=1G", "from 128K to 256M"),
            ("memory=99999999999999999999G", "expected a number of bytes"),
        ]:
            self.assertIn(complaint, self.weir("run", "--limit", setting, status=2).stderr)

    def test_every_subcommand_takes_it(self):
        for command in re.findall(r"^  (\w+) ", self.weir("--help").stdout, re.M):
            self.assertIn("--limit", self.weir(command, "--help").stdout, command)

    def test_a_slow_search_finds_what_a_quick_one_does(self):
        text = "x" * 300 + "aab" + "a" * 8 + "c ab"
        query = f"SELECT (REPLACE('{text}', '(a+)+(b)', '[$2$1]') AS ?v) {{}}"
        for work in ("5000", "none"):
            done = self.weir("query", "--format=csv", "-e", query, "--limit", f"regex-work={work}")
            self.assertEqual(done.stdout.split("\n")[1], "x" * 300 + "[baa]aaaaaaaac [ba]")

    def test_full_memory_refuses_events(self):
        query = "SELECT (COUNT(DISTINCT ?v) AS ?n) { STREAM :in [ALL] { ?s :v ?v } }"
        events = "".join(event(n, f":a :v '{n}{'x' * 9000}'") for n in range(3000))
        done = self.query(query, PREFIXES + events, "--limit", "memory=24M", status=1)
        self.assertIn("(limit memory=24M)", done.stderr)
        self.assertLess(100, int(values(done.stdout, "n")[-1]))

    def test_the_docs_give_each_default(self):
        page = (ROOT / "docs/limits.md").read_text()
        table = (ROOT / "base/limits.def").read_text()
        for name, unit, usual in re.findall(r'^LIMIT\(\w+, "(.*)", (\w+), ([^,]*),', table, re.M):
            shown = usual.replace(" * MEBI", "M").replace("WEIR_NO_LIMIT", "")
            if usual.isdigit():
                shown = f"{int(usual) >> 10}K" if unit == "BYTES" else f"{int(usual):,}"
            self.assertIn(f"| `{name}` | {shown}", page)
