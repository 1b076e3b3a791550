"""What carries on across a restart, from the log after a kill, from a checkpoint after a stop."""

import time

from tests.cli.support import EACH, EX, PREFIXES, counting, event, reports
from tests.durable.support import RULES, DurableTest, message
from tests.server.support import ENDLESS, IN, added, removed, url, wait_for

COUNTER = """INSERT DATA { :c :n 0 } ;
DELETE { :c :n ?n } INSERT { :c :n ?m }
WHERE { STREAM :in { ?s :v ?v } :c :n ?n BIND(?n + 1 AS ?m) }"""
EVERYTHING = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } } ORDER BY ?s ?p ?o"


class RestartTest(DurableTest):
    def restarts(self, server, *arguments):
        """The server after a kill, and then after a stop."""
        server.kill()
        server = self.start(*arguments)
        yield server
        server.stop()
        yield self.start(*arguments)

    def test_the_store_keeps_its_terms_blank_nodes_and_random_values(self):
        server = self.start()
        server.update(
            """INSERT DATA { [] :p 1, 01, -1.50, 1e3, true, "é\\u0000"@en-GB, "x"^^:unit,
               "x"^^xsd:int,
               "2020-01-01T00:00:00.5+02:00"^^xsd:dateTime, 123456789012345678901234567890 } ;
               INSERT { ?b :r ?r } WHERE { BIND(BNODE() AS ?b) BIND(STRUUID() AS ?r) }"""
        )
        graph = url("/store", graph=EX + "g")
        server.succeed("PUT", graph, "[] <urn:p> [] .", Content_Type="text/turtle")
        query = url("/sparql", query=EVERYTHING)
        before = server.get(query).json
        self.assertEqual(len(before["results"]["bindings"]), 12)
        for again in self.restarts(server):
            self.assertEqual(again.get(query).json, before)

    def test_data_and_set_up_are_remembered_by_content(self):
        options = ["--data", self.write("a.ttl", "[] a <urn:Thing> .")]
        options += ["--rules", self.write("counter.ru", PREFIXES + COUNTER)]
        server = self.start(*options)
        server.publish(counting(3))
        options[1] = self.write("renamed.ttl", "[] a <urn:Thing> .")
        for again in self.restarts(server, *options):
            self.assertEqual(again.select("SELECT ?n { :c :n ?n }"), [("3",)])
            self.assertEqual(len(again.select("SELECT * { ?s a <urn:Thing> }")), 1)
        again.stop()
        self.write("counter.ru", PREFIXES + COUNTER.replace("+ 1", "+ 10"))
        server = self.start(*options)
        server.publish(event(5, ":a :v 5"))
        self.assertEqual(server.select("SELECT ?n { :c :n ?n }"), [("13",)])

    def test_message_ids_survive(self):
        server = self.start()
        server.publish(counting(2), id="first")
        for again in self.restarts(server):
            self.assertTrue(again.publish(counting(2), id="first")["duplicate"])
            self.assertEqual(again.metric("events_total"), 2)

    def test_a_subscriber_resumes_from_before_a_checkpoint(self):
        server = self.start()
        server.put("each", EACH)
        events = server.events("/queries/each/results")
        events.notification()
        server.publish(counting(3))
        self.assertEqual(added(events.notification()), [("a", "0")])
        for again in self.restarts(server):
            resumed = again.events("/queries/each/results", last=events.id)
            self.assertIn("resumed", resumed.receive())
            notes = [resumed.notification() for _ in range(2)]
            self.assertEqual([(n["sequence"], added(n)[0][1]) for n in notes], [(2, "1"), (3, "2")])

    def test_an_unnamed_subscription_starts_afresh(self):
        server = self.start()
        _, first = server.subscribe(EACH)
        for again in self.restarts(server):
            self.assertEqual(again.metric("unnamed_queries"), 0)
            _, note = again.subscribe(EACH, spuid=first["spuid"], sequence=0)
            self.assertTrue(note["restart"])

    def test_what_a_load_fetched_is_not_fetched_again(self):
        source = self.start(db=None)
        source.update("INSERT DATA { :a :b :c }")
        server = self.start("--allow-remote", source.url)
        server.update(f"LOAD <{source.url}/store?default>")
        source.stop()
        for again in self.restarts(server):
            self.assertEqual(again.select(EVERYTHING), [("a", "b", "c")])

    def test_an_update_that_ran_out_of_time_stays_undone(self):
        server = self.start("--query-timeout", "50ms")
        slow = (
            f"{PREFIXES} INSERT DATA {{ :a :b :c }} ; INSERT {{ :a :n ?n }} WHERE {{ {ENDLESS} }}"
        )
        answer = server.request("POST", "/update", slow, Content_Type="application/sparql-update")
        self.assertEqual(answer.status, 503)
        for again in self.restarts(server):
            self.assertEqual(again.select(EVERYTHING), [])

    def test_the_log_is_replayed_under_the_options_it_was_written_under(self):
        server = self.start("--lateness", "10s", "--time-property", EX + "at")
        server.put("counter", COUNTER)
        server.publish(':e { :a :v 1 ; :at "2020-01-01T00:00:00Z"^^xsd:dateTime }')
        self.assertEqual(server.select("SELECT ?n { :c :n ?n }"), [("0",)])
        for again in self.restarts(server):
            self.assertEqual(again.get("/clocks/recorded").json["time"], "2020-01-01T00:00:00Z")
            self.assertEqual(again.select("SELECT ?n { :c :n ?n }"), [("1",)])
        again.stop()
        refusal = self.command("serve", "-p", "0", "--db", "db", "--retain", "keep", status=2)
        self.assertIn("was made without --retain keep", refusal.stderr)

    def test_what_expires_while_it_is_down_is_reported_when_it_is_back(self):
        server = self.start()
        server.put(
            "recent", "REGISTER CHANGES r AS SELECT ?v { STREAM :in [RANGE 300ms] { ?s :v ?v } }"
        )
        client = server.connect()
        spuid = client.subscribe(query="recent")["spuid"]
        server.publish(":a :v 1 .")
        server.kill()
        time.sleep(0.3)
        client = self.start().connect()
        client.ask({"subscribe": {"spuid": spuid, "sequence": 0}})
        self.assertEqual(added(client.notification()), [("1",)])
        self.assertEqual(removed(client.notification()), [("1",)])

    def test_a_set_that_passed_its_limit_stays_stopped(self):
        server = self.start("--query-memory", "8K")
        server.put("big", "SELECT * { STREAM :in [ALL] { ?s :v ?v } }")
        server.publish(counting(200))
        before = server.get("/queries").json
        self.assertFalse(before["queries"][0]["running"])
        for again in self.restarts(server):
            self.assertEqual(again.get("/queries").json, before)

    def test_a_checkpoint_lets_the_log_go(self):
        server = self.start()
        server.publish(counting(100))
        self.assertGreater(server.metric("log_bytes"), 1000)
        server.succeed("POST", "/checkpoint")
        wait_for(lambda: server.metric("log_bytes") == 0)

    def test_no_output_replaces_a_database_or_a_backup(self):
        self.command("query", "--db", "db", "-e", PREFIXES + "INSERT DATA { :c :n 1 }")
        self.command("backup", "--db", "db", "copy")
        for command in [
            ["export", "--db", "db", "db/weir.db"],
            ["export", "--db", "db", "copy"],
            ["run", "--db", "db", "--dump", "copy"],
        ]:
            self.assertIn("would be lost", self.command(*command, status=2).stderr)
        for db in ["db", "copy"]:
            self.assertEqual(self.ask("SELECT ?n { :c :n ?n }", db), ["1"])

    def test_a_backup_is_taken_while_it_runs(self):
        server = self.start("--archive", IN)
        server.put("counter", COUNTER)
        server.put("each", EACH)
        spuid = server.connect().subscribe(query="each")["spuid"]
        server.publish(counting(3))
        self.command("backup", "--db", "db", "my backup")
        server.publish(event(5, ":a :v 5"))
        self.assertEqual(self.ask("SELECT ?n { :c :n ?n }"), ["4"])
        self.assertIn("exists", self.command("backup", "db", "my backup", status=1).stderr)
        self.assertIn("3 events", self.command("check", "my backup").stdout)
        self.assertIn("not empty", self.command("restore", "my backup", "db", status=1).stderr)
        self.command("restore", "--db", "new", "my backup")
        self.assertEqual([path.name for path in self.folder.glob("my*")], ["my backup"])
        restored = self.start(db="new")
        restored.publish(event(4, ":a :v 4") + event(6, ":a :v 6"))
        self.assertIn("#integer> .", self.command("export", "--db", "new").stdout)
        self.assertEqual(restored.select("SELECT ?n { :c :n ?n }"), [("5",)])
        self.assertTrue(
            restored.connect().subscribe(query="each", spuid=spuid, sequence=0)["restart"]
        )


class CommandLineTest(DurableTest):
    def test_runs_on_a_database_join_up_to_one_run(self):
        parts = ["".join(message(1, n) for n in range(at, at + 20)) for at in (0, 20, 40)]
        options = ["--seed", "1", "--lateness", "3s"]
        rules = ["--rules", self.write("load.rq", PREFIXES + RULES)]
        whole = self.command("run", *options, *rules, "-", stdin="".join(parts)).stdout
        joined = self.command("run", "--db", "db", *options, *rules, "-", stdin=parts[0]).stdout
        joined += self.command("run", "--db", "db", *options[2:], "-", stdin=parts[1]).stdout
        joined += self.command("run", "--db=db", *options, *rules, "--end", stdin=parts[2]).stdout
        self.assertEqual(reports(joined)[: len(reports(whole))], reports(whole))
        # Ending the clock then empties the windows, which only this mode reports.
        self.assertEqual([report["query"] for report in reports(joined[len(whole) :])], ["latest"])

    def test_runs_share_no_blank_node(self):
        rule = self.write(
            "keep.ru", PREFIXES + "INSERT { ?s :v ?v } WHERE { STREAM :in { ?s :v ?v } }"
        )
        for second in range(2):
            self.command(
                "run", "--db", "db", "-r", rule, stdin=PREFIXES + event(second, "_:x :v 1")
            )
        self.assertEqual(len(self.ask("SELECT * { ?s :v 1 }")), 2)

    def test_an_update_is_kept_and_fires_the_stored_rules(self):
        rule = self.write("copy.ru", PREFIXES + "INSERT { ?s :seen true } WHERE { ?s a :Thing }")
        self.command("run", "--db", "db", "-r", rule)
        self.write("things.ttl", PREFIXES + ":b a :Thing .")
        self.ask("INSERT DATA { :a a :Thing } ; LOAD <things.ttl>")
        self.assertEqual(self.ask("SELECT ?s { ?s :seen true } ORDER BY ?s"), ["a", "b"])
        self.assertEqual(self.start().select("SELECT ?s { :b :seen ?s }"), [("true",)])

    def test_lineage_can_be_turned_on_and_off(self):
        rules = self.write("counter.ru", PREFIXES + COUNTER)
        for second, options in enumerate([[], ["--lineage"], ["--lineage"], []]):
            events = PREFIXES + event(second, ":a :v 1")
            self.command("run", "--db", "db", "-r", rules, *options, stdin=events)
        self.assertEqual(self.ask("SELECT ?n { :c :n ?n }"), ["4"])

    def test_a_query_makes_no_database(self):
        done = self.command("query", "--db", "typo", "-e", "ASK {}", status=2)
        self.assertIn("cannot read the database typo", done.stderr)
        self.assertFalse((self.folder / "typo").exists())

    def test_options_that_need_a_database(self):
        self.assertIn("--db", self.command("serve", "--port=0", "--archive", IN, status=2).stderr)
        done = self.command("serve", "--port=0", "--db", "db", "--archive-age", "1d", status=2)
        self.assertIn("must follow", done.stderr)
