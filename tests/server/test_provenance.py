"""/provenance: the dataset, accounts, why, and what a restart keeps."""

import shutil

from tests.cli.support import EACH, EX, PREFIXES, counting, event, stamp
from tests.provenance.support import PROV, SOSA, TYPE, WEIR, Graph
from tests.server.support import Server, ServerTest, rows, url
from tests.support import weir

SUM = "SELECT (SUM(?v) AS ?n) { STREAM :in [RANGE 1m] { ?r :v ?v } }"
NAMES = "PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> " + PREFIXES


def reading(second):
    return SOSA + event(second, f":r{second} sosa:madeBySensor :probe ; :v {second}")


def setting(second, gain):
    return f""":gain{gain} prov:specializationOf :probe ; :gain {gain} ;
               prov:generatedAtTime "{stamp(second)}"^^xsd:dateTime ."""


def post(server, text, token=None, **parameters):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    path = url("/provenance", **parameters)
    return server.request("POST", path, PREFIXES + text, Content_Type="application/trig", **headers)


def select(server, query, **parameters):
    path = url("/provenance", query=NAMES + query, **parameters)
    return rows(server.succeed("GET", path).json)


def dataset(server, **parameters):
    return Graph(server.succeed("GET", url("/provenance", format="nquads", **parameters)).text)


def why(server, iri, **parameters):
    return server.succeed("GET", url("/provenance/why", iri=iri, **parameters))


def entity(client):
    (iri,) = client.notification()["entities"]["added"]
    return iri


class Process(ServerTest):
    def test_a_replaced_statement_stays_on_record(self):
        server = self.serve()
        server.put("q", EACH)
        server.put("q", SUM)
        server.succeed("DELETE", "/queries/q")
        times = "?a a weir:Execution ; prov:startedAtTime ?start ; prov:endedAtTime ?end"
        first, second = select(server, f"SELECT ?a ?start ?end {{ {times} }} ORDER BY ?start")
        self.assertEqual(first[2], second[1])
        self.assertEqual(dataset(server).one(first[0], WEIR + "replacedBy"), second[0])
        running = "SELECT ?a { ?a a weir:Execution FILTER NOT EXISTS { ?a prov:endedAtTime ?t } }"
        self.assertEqual(select(server, running, at=first[1]), [first[:1]])
        self.assertEqual(select(server, running, at=second[1]), [second[:1]])
        self.assertEqual(select(server, running), [])
        self.assertEqual(
            server.select("SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"), []
        )

    def test_ended_named_statements_all_stay_on_record(self):
        server = self.serve()
        server.put("many", ";".join(["ASK { ?s ?p ?o }"] * 1200))
        server.succeed("DELETE", "/queries/many")
        ended = "SELECT (COUNT(*) AS ?n) { ?a a weir:Execution ; prov:endedAtTime ?t }"
        self.assertEqual(select(server, ended), [("1200",)])

    def test_only_the_latest_of_ended_statements_stay_on_record(self):
        for first in (0, 3):
            server = self.serve("--db", "db", "--limit", "ended-statements=2")
            for number in range(first, first + 3):
                server.put(f"q{number}", EACH)
                if number:
                    server.succeed("DELETE", f"/queries/q{number}")
            names = select(server, "SELECT ?name { [] a prov:Plan ; rdfs:label ?name }")
            server.stop()
        self.assertEqual(sorted(names), [("q0",), ("q4",), ("q5",)])

    def test_sources_and_sinks(self):
        server = self.serve()
        server.subscribe(EACH)
        server.publish(counting(1))
        server.publish(event(5, ":a :v 5"))
        feeds = "SELECT ?s { ?o prov:wasGeneratedBy/a weir:Source ; weir:feeds ?s }"
        self.assertEqual(select(server, feeds), [("in",)])
        sinks = (
            "SELECT ?q { ?k a weir:Sink ; prov:used/prov:wasGeneratedBy ?q . ?q a weir:Execution }"
        )
        self.assertEqual(len(select(server, sinks)), 1)

    def test_responses_point_to_it(self):
        server = self.serve()
        links = server.get("/sparql?query=ASK%7B%7D").headers["Link"]
        self.assertIn(f'</provenance>; rel="{PROV}has_provenance"', links)
        self.assertIn("?target={uri}", server.succeed("GET", "/provenance/service").text)
        self.assertEqual(server.get("/provenance").status, 200)

    def test_its_stream_can_be_followed_and_not_fed(self):
        server = self.serve()
        client, _ = server.subscribe("SELECT ?g { STREAM weir:provenance { ?v :gain ?g } }")
        post(server, setting(0, 7))
        self.assertEqual(rows(client.notification()["addedResults"]), [("7",)])
        path = url("/streams", stream="weir:provenance")
        self.refused(server.request("POST", path, "<a> <b> <c> ."), 403, "only the engine")


class Accounts(ServerTest):
    def test_no_one_writes_in_an_account_of_another(self):
        ann, bob, reader = (
            weir(
                "token", "--tokens", "tokens", "--rights", rights, name, cwd=self.folder
            ).stdout.strip()
            for name, rights in [("ann", "publish"), ("bob", "admin"), ("eve", "read")]
        )
        server = self.serve("--tokens", "tokens", "--anonymous", "read")
        self.assertEqual(post(server, ":a :b 1 .", ann, account=EX + "lab").status, 201)
        before = dataset(server).quads
        self.refused(post(server, ":a :b 2 .", reader), 403)
        self.refused(post(server, ":a :b 2 .", bob, account=EX + "lab"), 403, "another agent")
        self.refused(post(server, ":mine { :a :b 2 } :lab { :a :b 3 }", bob), 403, "another agent")
        for account in "engineAccount", "account:ann":
            self.refused(post(server, ":a :b 2 .", bob, account=WEIR + account), 403, "namespace")
        update = url("/provenance", update="CLEAR ALL")
        self.refused(server.request("POST", update, Authorization=f"Bearer {bob}"), 403, "never")
        self.assertEqual(
            {q for q in dataset(server).quads - before if "agent:bob" not in q[0]}, set()
        )
        self.assertEqual(post(server, ":a :b 1 .", bob).status, 201)
        accounts = select(
            server, "SELECT ?g ?who { GRAPH ?g { :a :b 1 } ?g weir:owner/rdfs:label ?who }"
        )
        self.assertCountEqual(accounts, [("lab", "ann"), (WEIR + "account:bob", "bob")])

    def test_twice_is_once_and_malformed_is_nothing(self):
        server = self.serve()
        text = ":probe :calibration [ :offset 3 ] ."
        self.assertEqual(post(server, text).json, {"triples": 2, "recorded": 2})
        before = dataset(server).quads
        self.assertEqual(post(server, text).json, {"triples": 2, "recorded": 0})
        for fault in ":x :y .", ':x prov:startedAtTime "soon" .':
            answer = post(server, f":good :one 1 .\n{fault}")
            self.assertEqual((answer.status, answer.json["line"]), (400, 5), answer.text)
        self.assertEqual(dataset(server).quads, before)


class Lineage(ServerTest):
    def test_a_setting_changes_half_way(self):
        server = self.serve("--lineage")
        client, _ = server.subscribe(EACH)
        post(server, setting(0, 1))
        server.publish(reading(1))
        post(server, setting(2, 2))
        server.publish(reading(3))
        before, after = entity(client), entity(client)
        for row, right, wrong in (before, 1, 2), (after, 2, 1):
            self.assertIn(f"<{EX}gain> {right}", why(server, row).text)
            self.assertNotIn(f"<{EX}gain> {wrong}", why(server, row).text)
        self.assertEqual(Graph(why(server, before, format="nquads").text).inputs(before), {"e1"})
        self.assertEqual(dataset(server, target=after).inputs(after), {"e3"})
        depended = why(server, EX + "probe", forward="", to=stamp(2)).text
        self.assertTrue(before in depended and after not in depended, depended)
        self.assertEqual(select(server, "SELECT ?g { ?v :gain ?g }", at=stamp(1)), [("1",)])
        if shutil.which("dot"):
            self.assertIn("<svg", why(server, after, format="svg").text)
        self.refused(server.get(url("/provenance/why", iri=EX + "unknown")), 404)
        self.refused(server.get(url("/provenance/why", iri=after, at="noon")), 400, "at:")

    def test_a_replacement_keeps_the_lineage_of_its_windows(self):
        server = self.serve("--lineage")
        server.put("q", SUM)
        server.publish(reading(1))
        server.put("q", SUM.replace("SUM", "MAX"))
        client = server.connect()
        client.subscribe(query="q")
        server.publish(reading(2))
        row = entity(client)
        self.assertEqual(dataset(server).inputs(row), {"e1", "e2"})

    def test_only_the_latest_records_are_kept(self):
        server = self.serve("--lineage", "--lineage-keep", "40")
        server.put("q", EACH)
        server.publish(counting(500))
        events = dataset(server).having(TYPE, WEIR + "Event")
        self.assertTrue(EX + "e499" in events and 20 <= len(events) <= 30, events)


class Durability(ServerTest):
    def carry_on(self, stop):
        rules = """DELETE { :p :limit ?old } INSERT { :p :limit ?new }
                    WHERE { STREAM :in { :p :set ?new } } ;
                    # @name sum
                    SELECT (SUM(?v) AS ?n) {
                      STREAM :in [RANGE 1m] { ?r :v ?v } :p :limit ?l }"""
        first = self.serve("--lineage", "--db", "db")
        first.put("set", rules)
        first.put("audit", "SELECT ?p { STREAM weir:provenance [ALL] { ?p :gain ?g } }")
        post(first, setting(0, 1), account=EX + "lab")
        first.publish(event(0, ":p :set 9") + reading(1))
        before = dataset(first).quads
        stop(first)
        second = self.serve("--lineage", "--db", "db")
        self.assertEqual(dataset(second).quads, before)
        self.assertEqual(post(second, setting(0, 1), account=EX + "lab").json["recorded"], 0)
        client = second.connect()
        client.subscribe(query="sum")
        second.publish(reading(2))
        row, graph = entity(client), dataset(second)
        self.assertEqual(graph.inputs(row), {"e0", "e1", "e2"})
        self.assertEqual(graph.having(WEIR + "isApproximate", "true"), set())
        tree = weir("why", "--db", self.folder / "db", row).stdout
        self.assertIn("e2", tree)
        self.assertEqual(tree, second.get(url("/provenance/why", iri=row, format="text")).text)

    def test_after_a_clean_stop(self):
        self.carry_on(Server.stop)

    def test_after_a_crash(self):
        self.carry_on(Server.kill)
