"""A server's limits: set in its file, kept with its log, and met without harm to the rest."""

import json

from tests.cli.support import PREFIXES, event
from tests.durable.support import DurableTest
from tests.server.support import IN, url

COUNT_UP = "INSERT { ?s :n ?m } WHERE { ?s :n ?n FILTER(?n < 20) BIND(?n + 1 AS ?m) }"
COUNTS = "SELECT ?s (COUNT(*) AS ?c) { ?s :n ?n } GROUP BY ?s"


def try_update(server, text):
    return server.request(
        "POST", "/update", PREFIXES + text, Content_Type="application/sparql-update"
    )


class Limits(DurableTest):
    def test_a_log_is_replayed_under_its_own_limits(self):
        config = self.write("config.json", json.dumps({"limit": {"rounds": 5}}))
        server = self.start("--config", config)
        server.put("up", COUNT_UP)
        self.assertIn("limit rounds=5", try_update(server, "INSERT DATA { :a :n 1 }").complaint)
        server.kill()

        server = self.start()
        server.update("INSERT DATA { :b :n 1 }")
        server.kill()

        server = self.start("--limit", "rounds=5")
        self.assertEqual(server.select(COUNTS), [("b", "20")])

    def test_a_stored_statement_outlasts_a_lower_limit(self):
        server = self.start()
        server.put("deep", "ASK " + "{" * 20 + "?s ?p ?o" + "}" * 20)
        server.kill()
        for _ in range(2):
            server = self.start("--limit", "query-nesting=10")
            self.assertEqual(server.get("/queries/deep").status, 200)
            server.kill()

    def test_a_full_server_can_be_read_and_emptied(self):
        server = self.start("--limit", "memory=16M")
        accepted = 0
        while True:
            body = f"<x:a> <x:p> '{accepted}{'x' * 200_000}' ."
            answer = server.request("POST", "/store?default", body, Content_Type="text/turtle")
            if answer.status >= 400:
                break
            accepted += 1
            self.assertLess(accepted, 100)
        self.assertEqual(answer.status, 503)
        self.assertIn("limit memory=16M", answer.complaint)
        self.assertEqual(server.select("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"), [(str(accepted),)])
        server.update("CLEAR ALL")
        server.succeed("POST", url("/streams", stream=IN), PREFIXES + event(1, ":a :v 1"))
