"""Archived streams: their past in queries and registrations, their limits, and their pages."""

import gzip
import hashlib
import re

from tests.cli.support import EACH, EX, PREFIXES, counting, event, reports, stamp
from tests.durable.support import DurableTest
from tests.server.support import IN, added, rows, url

VALUES = "SELECT ?v {{ STREAM :in [{}] {{ ?s :v ?v }} }} ORDER BY ?v"
SUMS = "SELECT (SUM(?v) AS ?sum) { STREAM :in [RANGE 10s STEP 5s] { ?s :v ?v } }"


def between(first, end):
    return f'FROM "{stamp(first)}"^^xsd:dateTime TO "{stamp(end)}"^^xsd:dateTime'


def seconds(first, end):
    return "".join(event(n, f":a :v {n}") for n in range(first, end))


def values(found):
    return [int(row[-1]) for row in found]


class ArchiveTest(DurableTest):
    def test_a_query_reads_a_span_of_the_past(self):
        server = self.start("--archive", IN)
        server.publish(seconds(0, 10))
        server.kill()
        server = self.start()
        server.publish(seconds(10, 20))
        query = VALUES.format(between(8, 13))
        self.assertEqual(values(server.select(query)), [8, 9, 10, 11, 12])
        self.assertEqual(values(server.select(query + " LIMIT 2 OFFSET 2")), [10, 11])
        self.assertEqual(self.ask(query), ["8", "9", "10", "11", "12"])
        self.assertEqual(len(server.select(VALUES.format("ALL"))), 20)

    def test_pages_of_events_link_to_the_next(self):
        server = self.start("--archive", IN)
        server.publish(counting(30))
        path, pages = url("/sparql", query=PREFIXES + VALUES.format(between(2, 22)), events=8), []
        while path:
            answer = server.succeed("GET", path)
            pages.append(values(rows(answer.json)))
            link = re.fullmatch(r'<(.*)>; rel="next"', answer.headers.get("Link", ""))
            path = link and "/sparql" + link[1]
        self.assertEqual(pages, [[*range(2, 10)], [*range(10, 18)], [*range(18, 22)]])

    def test_what_has_no_past_is_refused(self):
        server = self.start("--archive", EX + "other")
        for text, cause in [(VALUES.format("ALL"), "has no past"), (EACH, "[FROM t TO u]")]:
            self.refused(server.get(url("/sparql", query=PREFIXES + text)), 400, cause)
        path = url("/queries/q", **{"from": stamp(0)})
        self.refused(server.request("PUT", path, PREFIXES + EACH), 400, "has no past")
        self.refused(server.request("PUT", "/queries/q?from=then", PREFIXES + EACH), 400, "then")
        self.refused(server.get(url("/archive", stream=IN)), 404)
        self.refused(self.start(db=None).request("PUT", path, PREFIXES + EACH), 400, "--db")

    def test_limits_of_age_and_size(self):
        other = EX + "other"
        limits = [
            "--archive",
            IN,
            "--archive-age",
            "25s",
            "--archive",
            other,
            "--archive-size",
            "4K",
        ]
        server = self.start(*limits)
        for first in range(0, 100, 10):
            server.publish(seconds(first, first + 10))
        self.assertEqual(values(server.select(VALUES.format("ALL"))), [*range(70, 100)])
        server.publish(seconds(100, 400), stream=other)
        kept = values(server.select(VALUES.format("ALL").replace(":in", ":other")))
        self.assertEqual(kept, [*range(kept[0], 400)])
        size = re.search(r"other>\t\d+ events\t(\d+) bytes", self.command("check", "db").stdout)
        self.assertTrue(3000 < int(size[1]) <= 4096, size[0])
        server.stop()
        self.start("--drop-archive", other).stop()
        self.assertNotIn("other", self.command("check", "db").stdout)

    def test_a_set_from_the_past_reports_as_if_it_had_been_there(self):
        texts = {
            "sums": SUMS,
            "last": "REGISTER CHANGES last AS SELECT ?v "
            "{ STREAM :in [EVENTS 3 STEP 2] { ?s :v ?v } }",
            "layers": "INSERT { STREAM :mid { [] :v ?sum } } WHERE { "
            + SUMS
            + " } ; # @name layers\n"
            "SELECT (COUNT(*) AS ?n) { STREAM :mid [RANGE 15s TUMBLING] { ?s :v ?v } }",
        }
        server = self.start("--archive", IN)
        server.put("other", SUMS)
        server.publish(seconds(0, 23))
        spuids = {}
        for name, text in texts.items():
            path = url(f"/queries/{name}", **{"from": stamp(4)})
            spuids |= server.succeed("PUT", path, PREFIXES + text).json["spuids"]
        server.publish(seconds(23, 26))
        server.kill()
        server = self.start()
        server.publish(seconds(26, 28))
        server.stop()
        server = self.start()
        server.publish(seconds(28, 50))
        server.succeed("POST", "/clocks/recorded?end")
        for name, text in texts.items():
            query = self.write(f"{name}.rq", PREFIXES + text)
            done = self.command(
                "run", "-q", query, "-s", f"{IN}=-", stdin=PREFIXES + seconds(4, 50)
            )
            client = server.connect()
            self.assertIn(
                "resumed", client.ask({"subscribe": {"spuid": spuids[name], "sequence": 0}})
            )
            self.assertGreater(len(reports(done.stdout)), 2)
            for report in reports(done.stdout):
                note = client.notification()
                self.assertEqual(note["time"], report["time"])
                self.assertEqual(note["addedResults"]["results"]["bindings"], report["added"])
                self.assertEqual(note["removedResults"]["results"]["bindings"], report["removed"])
        self.assertEqual(
            server.get("/queries/other/results").json, server.get("/queries/sums/results").json
        )

    def test_a_rule_from_the_past_changes_the_store_once(self):
        server = self.start("--archive", IN)
        server.publish(seconds(0, 5))
        client, _ = server.subscribe("SELECT ?n { :c :n ?n }")
        rule = """INSERT DATA { :c :n 0 } ; DELETE { :c :n ?n } INSERT { :c :n ?m }
                  WHERE { STREAM :in { ?s :v ?v } :c :n ?n BIND(?n + ?v AS ?m) }"""
        server.succeed("PUT", url("/queries/sum", **{"from": stamp(2)}), PREFIXES + rule)
        server.publish(seconds(5, 6))
        self.assertEqual([added(client.notification()) for _ in range(2)], [[("9",)], [("14",)]])

    def test_a_subscription_from_the_past_goes_on_live(self):
        server = self.start("--archive", IN)
        for value in range(3):
            server.publish(f":a :v {value} .")
        query = "SELECT ?v { STREAM :in [RANGE 1h] { ?s :v ?v } }"
        client, first = server.subscribe(query, **{"from": "2000-01-01T00:00:00Z"})
        server.publish(":a :v 3 .")
        self.assertEqual(added(first), [])
        self.assertEqual(
            [values(added(client.notification())) for _ in range(4)], [[0], [1], [2], [3]]
        )

    def test_an_export_plays_again(self):
        query = self.write("each.rq", PREFIXES + EACH)
        events = PREFIXES + counting(4) + event(3, ":b :v 'same name'")
        first = self.command("run", "--db", "db", "--archive", IN, "-q", query, stdin=events)
        self.command("export", "--db", "db", "--stream", IN, "in.nq")
        self.assertEqual(self.command("run", "-q", query, "in.nq").stdout, first.stdout)
        self.command("export", "--db", "db", "--stream", IN, "in.nq.gz")
        packed = (self.folder / "in.nq.gz").read_bytes()
        self.assertEqual(gzip.decompress(packed), (self.folder / "in.nq").read_bytes())

    def test_a_name_in_gz_is_written_packed_or_refused(self):
        values = (hashlib.sha256(bytes(number)).hexdigest() for number in range(5000))
        self.write("in.nt", "".join(f'<urn:a> <urn:b> "{value}" .\n' for value in values))
        self.command("run", "--db", "db", "--data", "in.nt", "--provenance", "why.nq.gz", stdin="")
        self.assertIn(b"prov#", gzip.decompress((self.folder / "why.nq.gz").read_bytes()))
        for _ in ["new", "replaced"]:
            self.command("export", "--db", "db", "store.nq.gz")
            text = gzip.decompress((self.folder / "store.nq.gz").read_bytes()).decode()
            self.assertEqual(text, self.command("export", "--db", "db").stdout)
        self.assertIn("no gzip", self.command("backup", "--db", "db", "copy.gz", status=2).stderr)

    def test_the_event_stream_leads_to_every_member(self):
        server = self.start("--archive", IN)
        server.publish(counting(600))
        self.assertIn("EventStream", server.succeed("GET", "/archive").text)
        path, found = url("/archive", stream=IN), []
        while path:
            page = self.write("page.trig", server.succeed("GET", path).text)

            def ask(pattern, page=page):
                text = f"{PREFIXES} PREFIX tree: <https://w3id.org/tree#> SELECT ?x {pattern}"
                return self.command("query", "-d", page, "-f", "csv", "-e", text).stdout.split()[1:]

            found += ask(
                """{ ?s a <https://w3id.org/ldes#EventStream> ; tree:member ?m ;
                     <https://w3id.org/ldes#timestampPath> ?path . ?m ?path ?t ; weir:position ?n
                     GRAPH ?m { :a :v ?x } } ORDER BY ?n"""
            )
            links = ask("{ ?s tree:view/tree:relation/tree:node ?x }")
            path = links and links[0].removeprefix(server.url)
        self.assertEqual(found, [str(n) for n in range(600)])
