"""One-shot queries, updates, the Graph Store Protocol and linked data."""

import gzip
import http.client
import json
from urllib.parse import urlencode
from xml.etree import ElementTree

from tests.cli.support import EX, PREFIXES
from tests.server.support import ENDLESS, ServerTest, url, wait_for

FORM = "application/x-www-form-urlencoded"
NUMBERS = " ".join(map(str, range(1000)))
MILLIONS = f"SELECT * {{ VALUES ?a {{ {NUMBERS} }} VALUES ?b {{ {NUMBERS} }} VALUES ?c {{ 1 2 }} }}"


def triples(answer):
    assert answer.status == 200, answer.text
    return set(answer.text.replace(EX, "").splitlines())


class Queries(ServerTest):
    def test_results_are_negotiated(self):
        server = self.serve()
        server.update('INSERT DATA { :a :p "é, x" }')
        query = url("/sparql", query="SELECT ?o { ?s ?p ?o }")
        xml = "application/sparql-results+xml"
        for accept, chosen in [
            ("*/*", "application/sparql-results+json"),
            ("application/json, text/plain, */*", "application/json"),
            (f"{xml},application/xml;q=0.8", xml),
            ("text/*;q=0.5, TEXT/CSV;q=0.1", "text/tab-separated-values"),
            ("application/sparql-results+json;q=0, */*", xml),
        ]:
            self.assertEqual(server.get(query, Accept=accept).headers.get_content_type(), chosen)
        self.assertEqual(server.get(query + "&format=csv", Accept=xml).text, 'o\r\n"é, x"\r\n')
        document = ElementTree.fromstring(server.get(query + "&output=xml").body)
        self.assertEqual(document.find(".//{*}literal").text, "é, x")
        self.assertEqual(server.get(query + "&output=rows&default-graph-uri=").status, 200)
        self.refused(server.get(query, Accept="image/png"), 406, "text/csv (csv)")

    def test_graphs_are_negotiated(self):
        server = self.serve()
        query = url("/query", query=PREFIXES + "CONSTRUCT { :a :p 1 } {}")
        self.assertIn(":a :p 1", " ".join(server.get(query).text.split()))
        self.assertIn(EX + "a", json.dumps(server.get(query + "&format=application/ld+json").json))
        rdf = ElementTree.fromstring(server.get(query, Accept="application/rdf+xml").body)
        self.assertEqual(rdf.find(f".//{{{EX}}}p").text, "1")

    def test_a_query_may_be_gzipped(self):
        server = self.serve()
        for kind, body in [("application/sparql-query", b"ASK {}"), (FORM, b"query=ASK+%7B%7D")]:
            answer = server.succeed("POST", "/sparql", gzip.compress(body), Content_Type=kind)
            self.assertTrue(answer.json["boolean"])

    def test_an_error_names_its_place(self):
        answer = self.serve().get(url("/sparql", query="SELECT *\n{ ?s ex:p ?o }"))
        self.refused(answer, 400, "query:2:6:")
        self.assertEqual((answer.json["line"], answer.json["column"]), (2, 6))

    def test_semantic_mediawiki_finds_the_store_alive_and_saves_a_page(self):
        server = self.serve()
        self.assertEqual(server.get("/update").status, 400)
        self.assertEqual(server.request("HEAD", "/query").status, 200)
        self.assertEqual(server.request("POST", "/store?default", Content_Type=FORM).status, 204)
        server.succeed(
            "POST", "/store?default", PREFIXES + ":a :p 1, 2 .", Content_Type="application/x-turtle"
        )
        form = urlencode({"update": PREFIXES + "DELETE { :a ?p 1 } WHERE { :a ?p 1 }"})
        answer = server.succeed("POST", "/update", form, Content_Type=FORM + ";charset=UTF-8")
        self.assertEqual(answer.body, b"")
        self.assertEqual(server.select("SELECT ?o { :a :p ?o }"), [("2",)])

    def test_an_update_is_atomic(self):
        server = self.serve()
        text = PREFIXES + "INSERT DATA { :a :p 1 } ; COPY :absent TO :b"
        self.refused(
            server.request("POST", "/sparql", urlencode({"update": text}), Content_Type=FORM), 400
        )
        self.assertEqual(server.select("SELECT * { ?s ?p ?o }"), [])

    def test_a_long_query_times_out_and_delays_nothing(self):
        server = self.serve()
        running = server.begin("GET", url("/sparql", query=ENDLESS))
        wait_for(lambda: server.metric("one_shot_queries") == 1)
        server.update("INSERT DATA { :a :p 1 }")
        self.assertEqual(server.select("SELECT ?o { :a :p ?o }"), [("1",)])
        self.refused(server.get(url("/sparql", query=ENDLESS, timeout="50ms")), 503, "50ms")
        running.close()
        wait_for(lambda: server.metric("one_shot_queries") == 0)

    def test_a_long_update_times_out_and_changes_nothing(self):
        server = self.serve("--query-timeout", "300ms")
        text = PREFIXES + f"INSERT DATA {{ :a :p 1 }} ; INSERT {{ :a :n ?n }} WHERE {{ {ENDLESS} }}"
        answer = server.request("POST", "/update", text, Content_Type="application/sparql-update")
        self.refused(answer, 503, "300ms")
        self.assertEqual(server.metric("store_quads"), 0)

    def test_a_query_past_its_memory_is_refused(self):
        server = self.serve("--query-memory", "1M")
        self.refused(server.get(url("/sparql", query=MILLIONS + " ORDER BY ?b")), 422, "memory")

    def test_results_stream_from_a_snapshot(self):
        server = self.serve()
        server.update(f"INSERT {{ :a :p ?n }} WHERE {{ VALUES ?n {{ {NUMBERS} }} }}")
        query = PREFIXES + "SELECT ?a ?b { :a :p ?a, ?b FILTER(?a < 200) }"
        connection = server.begin(
            "GET", url("/sparql", query=query, format="csv"), receive_buffer=4096
        )
        response = connection.getresponse()
        self.assertEqual(response.headers["Transfer-Encoding"], "chunked")
        server.update("CLEAR ALL")
        self.assertEqual(len(set(response.read().splitlines())), 200_001)
        connection.close()

    def test_a_result_that_is_cut_short_does_not_pass_for_whole(self):
        server = self.serve()
        connection = server.begin("GET", url("/sparql", query=MILLIONS), receive_buffer=4096)
        response = connection.getresponse()
        server.process.terminate()
        with self.assertRaises((http.client.IncompleteRead, ConnectionResetError)):
            response.read()
        connection.close()
        self.assertEqual(server.process.wait(30), 0)


class GraphStore(ServerTest):
    def test_a_dataset_goes_in_and_out_whole(self):
        server = self.serve()
        server.succeed(
            "POST",
            "/store",
            PREFIXES + ":a :p :b . :g { :c :p :d }",
            Content_Type="application/trig",
        )
        self.assertEqual(
            triples(server.get("/store?format=nquads")), {"<a> <p> <b> .", "<c> <p> <d> <g> ."}
        )
        self.assertEqual(
            triples(server.get(url("/store", graph=EX + "g", format="nq"))), {"<c> <p> <d> ."}
        )

    def test_a_bad_body_changes_nothing(self):
        server = self.serve()
        target = url("/store", graph=EX + "g")
        server.succeed("PUT", target, PREFIXES + ":a :p :b .")
        self.refused(
            server.request("PUT", target, PREFIXES + ":a :p :c .\n:a :p ."), 400, "body:5:7"
        )
        self.refused(
            server.request("PUT", target, PREFIXES + ":h { :a :p :c }"), 400, "another graph"
        )
        self.refused(server.request("PUT", target, "x", Content_Type="image/png"), 415, "image/png")
        self.refused(server.request("POST", target, "x", Content_Type="multipart/form-data"), 400)
        self.refused(server.request("DELETE", "/store"), 400, "name a graph")
        self.refused(server.get("/store?graph=a%20b"), 400, "not an IRI")
        self.assertEqual(triples(server.get(target + "&format=nt")), {"<a> <p> <b> ."})

    def test_each_request_has_blank_nodes_of_its_own(self):
        server = self.serve()
        for _ in range(2):
            server.succeed("POST", "/store?default", PREFIXES + "_:a :p 1 .")
            server.update("INSERT DATA { _:a :p 1 } ; INSERT { [] :p 1 } WHERE {}")
        self.assertEqual(server.metric("store_quads"), 6)


class LinkedData(ServerTest):
    def test_an_iri_under_the_base_is_described(self):
        server = self.serve("--base", EX)
        server.update(
            f"""INSERT DATA {{ :pond :at [ :depth :deep ] . :other :p :q . :Teich-ö :p :q .
                  GRAPH :g {{ :probe :in :pond }} <{EX}terms#Pond> :p :q }}"""
        )
        found = triples(server.get("/pond", Accept="application/n-triples"))
        self.assertEqual(sorted(line.split()[1] for line in found), ["<at>", "<depth>", "<in>"])
        self.assertEqual(triples(server.get("/g?format=nt")), {"<probe> <in> <pond> ."})
        self.assertEqual(triples(server.get("/terms?format=nt")), {"<terms#Pond> <p> <q> ."})
        self.assertEqual(triples(server.get("/Teich-%C3%B6?format=nt")), {"<Teich-ö> <p> <q> ."})
        for kind in ["text/turtle", "application/ld+json", "application/rdf+xml", "text/html"]:
            self.assertEqual(server.get("/pond", Accept=kind).headers.get_content_type(), kind)
        self.refused(server.get("/absent"), 404, EX + "absent")

    def test_a_base_with_a_path_is_reached_with_it_or_without(self):
        server = self.serve("--base", EX + "data/")
        server.update("INSERT DATA { <pond> :p :q }")
        for path in ["/data/pond", "/pond"]:
            self.assertEqual(triples(server.get(path + "?format=nt")), {"<data/pond> <p> <q> ."})

    def test_data_stays_text_in_a_page(self):
        server = self.serve("--base", EX)
        server.update(
            f"""INSERT DATA {{ :pond :p "<script>alert(1)</script>", <javascript:alert(1)>, :next,
                  <{EX}/elsewhere.example/> }}"""
        )
        answer = server.get("/pond", Accept="text/html,application/xml;q=0.9,*/*;q=0.8")
        self.assertIn("&#60;script&#62;", answer.text)
        self.assertIn('<a href="/next">', answer.text)
        for danger in ["<script", 'href="javascript', 'href="//']:
            self.assertNotIn(danger, answer.text)
        self.assertIn("default-src 'none'", answer.headers["Content-Security-Policy"])

    def test_the_service_and_the_store_describe_themselves(self):
        server = self.serve()
        server.update("INSERT DATA { :a a :Pond . GRAPH :g { :b a :Pond ; :p 1 } }")
        service = server.get("/sparql?format=nt").text
        self.assertIn(f"service-description#endpoint> <{server.url}/sparql>", service)
        self.assertIn(f"service-description#name> <{EX}g>", service)
        self.assertIn(f"<ws://127.0.0.1:{server.port}/subscribe>", service)
        void = server.get("/.well-known/void?format=nt").text
        self.assertIn('#store> <http://rdfs.org/ns/void#triples> "3"', void)
        self.assertIn('void#entities> "2"', void)

    def test_streams_and_queries_describe_themselves(self):
        server = self.serve("--base", EX)
        server.put("each", "SELECT ?v { STREAM :in { ?s :v ?v } }")
        server.publish(":a :v 1 .")
        for path in [
            "/in?format=nt",
            "/streams?format=nt",
            url("/streams", stream="in", format="nt"),
        ]:
            self.assertIn(f'<{EX}in> <urn:weir:events> "1"', server.get(path).text)
        self.assertEqual(server.get(url("/streams", stream="in")).json["clock"], "live")
        text = server.get("/queries/each", Accept="application/n-triples").text
        self.assertIn(f'<{server.url}/queries/each#each> <urn:weir:reports> "1"', text)
