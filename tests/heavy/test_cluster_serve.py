"""weir serve --cluster against weir serve, on a real NATS server."""

from tests.cli.support import EACH, EX, PREFIXES, event
from tests.heavy.cluster import SHORT_WAIT, ClusterTest
from tests.heavy.cluster_scenarios import Scenario
from tests.heavy.test_cluster import seeds
from tests.server.support import Server, added, rows, wait_for

SUMS = "SELECT ?s (SUM(?v) AS ?sum) { STREAM :in [RANGE 1m] { ?s :v ?v } } GROUP BY ?s"


class Serving(ClusterTest):
    def serve(self, *arguments):
        server = Server(["--seed", 1, *arguments], self.folder)
        self.addCleanup(server.stop)
        return server

    def results(self, server, name):
        return rows(server.succeed("GET", f"/queries/{name}/results").json)

    def play(self, scenario, *arguments):
        """All that clients see. Queries come and are replaced, rules come before and after them,
        the store changes, and it is played twice. A server with a database is killed half-way."""
        server = self.serve(*arguments)
        queries, rules = scenario.statements[:6], scenario.statements[6:]
        server.update(f"INSERT DATA {{ {scenario.data} }}")
        for n, text in enumerate(rules[::2]):
            server.put(f"early{n}", text)
        seen, streams = [], {}

        def register(number):
            server.put(f"q{number}", queries[number])
            streams[number] = server.events(f"/queries/q{number}/results")

        def read_to_the_end():
            for number, stream in streams.items():
                server.succeed("DELETE", f"/queries/q{number}")
                while "notification" in (message := stream.receive()):
                    del message["notification"]["spuid"]
                    if not (message["notification"].get("time") or "").startswith("2026-01-01T00"):
                        message["notification"]["time"] = "by the wall clock"
                    seen.append((queries[number], message))

        queries = [text for text in queries if "RAND" not in text]
        for number in range(len(queries) - 1):
            register(number)
        for n, (stream, text) in enumerate([*scenario.events[:40], *scenario.events[:10]]):
            seen.append(server.publish(text, EX + stream, clock="recorded"))
            if n == 10:
                register(len(queries) - 1)
            if n == 14 and "--db" in arguments:
                server.kill()
                server = self.serve(*arguments)
                streams = {q: server.events(f"/queries/q{q}/results") for q in streams}
            if n == 20:
                for number in streams:
                    server.put(f"q{number}", f"{queries[number]} VALUES ?unused {{ UNDEF }}")
            if n == 25:
                for number, rule in enumerate(rules[1::2]):
                    server.put(f"late{number}", rule)
                server.put("rooms", "INSERT { ?s :room ?o } WHERE { STREAM :b { ?s :p ?o } }")
            if n % 12 == 5:
                server.update(
                    f"DELETE WHERE {{ ?s :room :r{n % 4} }} ; INSERT DATA {{ :n1 :room 1 }}"
                )
                seen += [server.get(f"/queries/q{number}/results").text for number in streams]
            if n == 39:
                seen.append(server.succeed("POST", "/clocks/recorded?end").json)
        read_to_the_end()
        server.stop()
        return seen

    def test_random_queries(self):
        workers = self.add_workers(2)
        for seed in seeds(8):
            scenario = Scenario(seed)
            timing = ["--lateness", "2s"] if seed % 4 == 3 else []
            alone, spread = (["--db", f"{name}{seed}"] * (seed % 2) for name in ("alone", "spread"))
            with self.subTest(seed=seed):
                expected = self.play(scenario, *timing, *alone)
                found = self.play(scenario, *timing, *spread, *self.cluster())
                for seen, right in zip(found, expected, strict=True):
                    self.assertEqual(seen, right)
        self.assertTrue(all("took partition" in worker.log() for worker in workers))

    def test_a_worker_goes_and_another_comes(self):
        (first,) = self.add_workers(1)
        server = self.serve("--query", self.file("sums.rq", SUMS), *self.cluster())
        self.assertIn("split by ?s", server.get("/queries/sums/plan").text)
        server.publish(event(1, ":a :v 1 . :b :v 2"))
        self.add_worker()
        first.stop()
        server.publish(event(2, ":a :v 10"))
        self.assertEqual(self.results(server, "sums"), [("a", "11"), ("b", "2")])

    def test_a_rule_that_comes_after_the_query_that_reads_it(self):
        (worker,) = self.add_workers(1)
        server = self.serve(*self.cluster())
        server.put("q", "SELECT ?s ?n { STREAM :out { ?s :v ?v } ?s :count ?n }")
        wait_for(worker.partitions)
        results = server.events("/queries/q/results")
        results.notification()
        server.put(
            "rule",
            "INSERT { STREAM :out { ?s :v ?v } ?s :count ?v } WHERE { STREAM :in { ?s :v ?v } }",
        )
        wait_for(lambda: not worker.partitions())
        server.publish(event(1, ":a :v 7"))
        self.assertEqual(added(results.notification()), [("a", "7")])

    def test_the_live_clock_moves_the_workers(self):
        self.add_workers(2)
        server = self.serve(*self.cluster())
        server.put("q", "REGISTER DSTREAM q AS SELECT ?s { STREAM :in [RANGE 300ms] { ?s :v ?v } }")
        results = server.events("/queries/q/results")
        results.notification()
        server.publish(":e { :a :v 1 }")
        self.assertEqual(rows(results.notification()["removedResults"]), [("a",)])

    def test_a_limit_that_is_passed_on_a_worker(self):
        (worker,) = self.add_workers(1)
        server = self.serve("--query-memory", "10K", *self.cluster())
        server.put("sums", SUMS)
        server.put("each", EACH)
        server.publish(event(1, " ".join(f":a :v {n} ." for n in range(1000))))
        answer = server.get("/queries/sums/results")
        self.assertIn("passed its limit", answer.complaint)
        wait_for(lambda: "of 'sums', after" in worker.log())

    def test_without_workers_it_goes_on_by_itself(self):
        (worker,) = self.add_workers(1)
        server = self.serve(*self.cluster(), *SHORT_WAIT)
        server.put("sums", SUMS)
        worker.stop()
        server.publish(event(1, ":a :v 1"))
        self.assertIn("no worker is left", server.get("/queries/sums/results").complaint)
        self.assertIn("runs in the server itself", server.put("sums", SUMS).text)
        server.publish(event(2, ":a :v 2"))
        self.assertEqual(self.results(server, "sums"), [("a", "2")])

    def test_a_replacement_keeps_its_windows(self):
        self.add_workers(1)
        server = self.serve(*self.cluster())
        server.put("sums", SUMS)
        server.publish(event(1, ":a :v 1 . :b :v 2"))
        server.put("sums", SUMS.replace("SELECT ?s", "SELECT").replace("BY ?s", "BY (?v > 0)"))
        self.assertIn("partial aggregates", server.get("/queries/sums/plan").text)
        results = server.events("/queries/sums/results")
        results.notification()
        server.publish(event(2, ":a :v 10"))
        self.assertEqual(added(results.notification()), [("13",)])
        server.stop()
        self.assertEqual(self.streams(), [])

    def test_with_a_database_it_stops_rather_than_lose_reports(self):
        (worker,) = self.add_workers(1)
        server = self.serve("--db", "db", *self.cluster(), *SHORT_WAIT)
        server.put("sums", SUMS)
        server.publish(event(1, ":a :v 1"))
        worker.stop()
        answer = server.request(
            "POST",
            f"/streams?stream={EX}in",
            PREFIXES + event(2, ":a :v 10"),
            Content_Type="application/trig",
        )
        self.assertEqual(answer.status, 503)
        self.assertEqual(server.end(), 1)
        self.assertEqual(self.results(self.serve("--db", "db"), "sums"), [("a", "1")])
