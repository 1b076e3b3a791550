"""Semantic MediaWiki: its requests to a SPARQL store, and importing from a stand-in for it."""

import json
import re
import subprocess
from http.server import HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from xml.etree import ElementTree

from tests.loopback import QuietHandler, serving
from tests.server.support import ServerTest, added, removed, wait_for
from tests.support import WEIR, shared, weir

WIKI = "http://wiki.example.org/wiki/Special:URIResolver/"
PROLOGUE = f"""PREFIX wiki: <{WIKI}> PREFIX property: <{WIKI}Property-3A>
PREFIX category: <{WIKI}Category-3A> PREFIX swivt: <http://semantic-mediawiki.org/swivt/1.0#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
RESULTS = "{http://www.w3.org/2005/sparql-results#}"
HEADERS = {
    "Content_Type": "application/x-www-form-urlencoded;charset=UTF-8",
    "Accept": "application/sparql-results+xml,application/xml;q=0.8",
}


class AsItsStore(ServerTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def update(self, text):
        self.server.succeed("POST", "/update", urlencode({"update": PROLOGUE + text}), **HEADERS)

    def query(self, text, **fields):
        """Rows by position, as the wiki reads them."""
        form = urlencode({"query": PROLOGUE + text, "output": "xml", **fields})
        root = ElementTree.fromstring(self.server.succeed("POST", "/query", form, **HEADERS).body)
        rows = root.iter(RESULTS + "result")
        return root.findtext(RESULTS + "boolean") or [
            [binding[0].text.removeprefix(WIKI) for binding in row] for row in rows
        ]

    def save(self, page, depth):
        self.update(f"DELETE {{ ?s ?p ?o }} WHERE {{ ?s swivt:masterPage wiki:{page} . ?s ?p ?o }}")
        self.update(f"DELETE {{ wiki:{page} ?p ?o }} WHERE {{ wiki:{page} ?p ?o }}")
        self.update(
            f'INSERT DATA {{ wiki:{page} a category:Pond ; swivt:wikiPageSortKey "{page}" ;'
            f' property:Depth "{depth}"^^xsd:double .'
            f" wiki:{page}-23a swivt:masterPage wiki:{page} }}"
        )

    def test_an_edit_changes_a_standing_query(self):
        client, _ = self.server.subscribe(
            PROLOGUE + "SELECT ?depth { ?page property:Depth ?depth FILTER(?depth > 2) }"
        )
        self.save("Pond", 1)
        self.save("Pond", 3)
        self.assertEqual(added(client.receive()["notification"]), [("3",)])
        self.save("Pond", 2)
        self.assertEqual(removed(client.receive()["notification"]), [("3",)])

    def test_its_queries_and_a_move(self):
        self.save("Mühle", 3)
        self.save("Weir-2D2_-28east-29", 1)
        self.update("INSERT DATA { wiki:Mühle swivt:redirectsTo wiki:Old }")
        self.update("DELETE {?s ?p wiki:Old} INSERT {?s ?p wiki:New} WHERE {?s ?p wiki:Old}")
        redirect = (
            "wiki:Mühle swivt:wikiPageSortKey ?s OPTIONAL { wiki:Mühle swivt:redirectsTo ?r }"
        )
        self.assertEqual(self.query(f"SELECT * WHERE {{ {redirect} }} LIMIT 1"), [["Mühle", "New"]])
        for condition in (
            '?result property:Depth ?v1 . FILTER( ?v1 >= "2"^^xsd:double ) .',
            'FILTER( regex( lcase(str(?resultsk)), "^mü.*$", "s") ) .',
            "{ wiki:New ^swivt:redirectsTo ?result } UNION { ?result a category:Lake }",
            "?result a/rdfs:subClassOf* category:Pond ; swivt:redirectsTo? wiki:New .",
            'FILTER NOT EXISTS { ?result property:Depth "1"^^xsd:double } .',
            "OPTIONAL { ?result property:Depth ?d FILTER(?d < 2) } . FILTER( !bound(?d) )",
        ):
            where = f"WHERE {{ ?result swivt:wikiPageSortKey ?resultsk . {condition} }}"
            select = f"SELECT DISTINCT ?result {where} ORDER BY ASC(?resultsk) OFFSET 0 LIMIT 51"
            self.assertEqual(self.query(select), [["Mühle"]], condition)
            count = f"SELECT (COUNT(DISTINCT ?result) AS ?count) {where}"
            self.assertEqual((self.query(count), self.query(f"ASK {where}")), ([["1"]], "true"))

    def test_a_configured_default_graph(self):
        dataset = {"default-graph-uri": "urn:wiki"}
        self.update('INSERT DATA { GRAPH <urn:wiki> { wiki:A property:Note "a\tb \\"c\\"\\n" } }')
        self.assertEqual(self.query("SELECT ?o { ?s ?p ?o }", **dataset), [['a\tb "c"\n']])
        self.update("WITH <urn:wiki> DELETE { wiki:A ?p ?o } WHERE { wiki:A ?p ?o }")
        self.assertEqual(self.query("ASK { ?s ?p ?o }", **dataset), "false")


class StandIn(QuietHandler):
    def do_GET(self):
        fields = dict(parse_qsl(urlsplit(self.path).query))
        wiki = self.server
        wiki.requests.append(fields)
        if wiki.is_down or not self.path.startswith("/w/"):
            return self.send_error(503 if wiki.is_down else 404)
        if "meta" in fields:
            site = {"server": "//wiki.example.org", "articlepath": "/wiki/$1"}
            body = {"query": {"general": site}}
        elif "list" in fields:
            body = {"query": {"recentchanges": [{"rcid": wiki.edits}]}}
        else:
            body = wiki.export if "title" in fields else wiki.ask(fields["query"])
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())


def depths(pages):
    """Two rows an answer, in version 3 of the format."""

    def ask(query):
        offset = int(re.search(r"offset=(\d+)", query)[1])
        rows = [{title: {"printouts": {"Depth": [depth]}}} for title, depth in pages.items()]
        request = {"label": "Depth", "key": "Depth", "typeid": "_num", "mode": 1}
        more = {"query-continue-offset": offset + 2} if offset + 2 < len(rows) else {}
        return {**more, "query": {"printrequests": [request], "results": rows[offset : offset + 2]}}

    return ask


class Importing(ServerTest):
    def setUp(self):
        super().setUp()
        self.wiki = self.enterContext(serving(HTTPServer(("127.0.0.1", 0), StandIn)))
        self.wiki.requests, self.wiki.edits, self.wiki.is_down = [], 1, False
        self.url = f"http://127.0.0.1:{self.wiki.server_port}/w/api.php"

    def holds(self, pattern, *arguments):
        done = weir("wiki", self.url, *arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        data = self.write("wiki.nt", done.stdout)
        answer = weir("query", "-d", data, "-f", "csv", "-e", f"{PROLOGUE} ASK {{ {pattern} }}")
        self.assertEqual(answer.stdout.strip(), "true", answer.stderr + done.stdout)
        return done.stdout

    def test_recorded_answers(self):
        for name, pattern in {
            "category": "?s a category:Quantity_example ; swivt:masterPage wiki:Example\\/Qty\\/02",
            "dates": 'wiki:Example01 swivt:wikiPageModificationDate "2015-11-19T12:11:33Z"'
            "^^xsd:dateTime",
            "no-mainlabel": "?s property:Has_number 3.4E1, 1.234E3",
            "quantity": '?s property:Has_area 2.0E-1 . property:Has_area ?unit "km²"',
            "record": '?s property:Has_record [ property:Has_text "Foo" ; property:Has_status ?x ]',
            "url": "?s property:Has_url ?url FILTER(isIRI(?url))",
        }.items():
            answer = shared("data/smw", f"ask-{name}.json").read_bytes()
            self.wiki.ask = lambda _, answer=answer: answer
            with self.subTest(name):
                self.holds(pattern, "--ask", "[[+]]|limit=5")

    def test_every_page_of_an_answer_with_names_escaped_as_the_wiki_does(self):
        self.wiki.ask = depths({"A": 1, "B> <x": 2, "C": 3, "D": 4, "Site:Weir-2 (east)": 5})
        pattern = "wiki:Site-3AWeir-2D2_-28east-29 property:Depth 5.0E0 . wiki:B-3E_-3Cx ?p 2.0E0"
        self.assertEqual(self.holds(pattern, "--ask", "[[+]]|?Depth").count("Depth>"), 5)

    def test_exports_of_the_pages_that_a_query_finds(self):
        self.wiki.ask = depths({"A & B": 1, "A & B#part": 2})
        self.wiki.export = shared("data/smw/export-page.rdf").read_bytes()
        text = self.holds('?s ?p "Creates a new [[Quad]]."', "--ask", "[[+]]", "--export")
        self.assertNotIn("2024-04-11T16:30:07", text)
        titles = [fields["title"] for fields in self.wiki.requests if "title" in fields]
        self.assertEqual(titles, ["Special:ExportRDF/A & B"])
        self.wiki.export = shared("data/smw/export-subobject.rdf").read_bytes()
        self.holds("?s swivt:masterPage ?page", "--page", "A")

    def test_a_failure_prints_no_part(self):
        for answer, words in (
            ({"error": {"info": "You need read permission"}}, "read permission"),
            (b"<html>", "does not answer as a wiki's API does"),
            ({"query-continue-offset": 2, "query": {"results": {"A": {}}}}, "no rows past 2"),
        ):
            self.wiki.ask = lambda _, answer=answer: answer
            done = weir("wiki", self.url, "--ask", "[[+]]")
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(words, done.stderr)
        self.assertEqual(weir("wiki", self.url, "--page", "A", "--every", "1s").returncode, 2)

    def test_following_reports_only_what_changed_and_outlasts_an_outage(self):
        server = self.serve()
        client, _ = server.subscribe(
            PROLOGUE + "SELECT ?d FROM <urn:wiki> { ?page property:Depth ?d } ORDER BY ?d"
        )
        self.wiki.ask = depths({"A": 1, "B": 2, "C": 3})
        options = ["--graph", "urn:wiki", "--follow", "20ms", "--server", server.url]
        follower = subprocess.Popen(
            [WEIR, "wiki", self.url, "--ask", "[[+]]|?Depth", *options], stderr=subprocess.DEVNULL
        )
        self.addCleanup(follower.kill)
        self.assertEqual(len(added(client.receive()["notification"])), 3)
        self.wiki.is_down = True
        asked = len(self.wiki.requests)
        wait_for(lambda: len(self.wiki.requests) > asked + 2)
        self.wiki.ask, self.wiki.edits, self.wiki.is_down = depths({"A": 1, "C": 4}), 2, False
        change = client.receive()["notification"]
        self.assertEqual((added(change), removed(change)), ([("4.0E0",)], [("2.0E0",), ("3.0E0",)]))
        follower.terminate()
        self.assertEqual(follower.wait(), 0)
