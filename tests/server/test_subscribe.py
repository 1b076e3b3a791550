"""Subscriptions, over WebSocket and Server-Sent Events, and named queries."""

import subprocess

from tests.cli.support import EACH, EX, PREFIXES, counting, read_until, reports, values
from tests.server.support import IN, ServerTest, added, removed, rows, url, wait_for
from tests.support import WEIR, weir

STORED = "SELECT ?v { :a :v ?v }"
BULKY = "".join(f':e {{ :a :v "{"x" * 10_000}" }}' for _ in range(100))


class Subscriptions(ServerTest):
    def test_the_current_result_and_then_its_changes(self):
        server = self.serve()
        server.update("INSERT DATA { :a :v 1 }")
        client, first = server.subscribe(STORED, alias="a", httpsAgent={"unknown": 1})
        self.assertEqual((first["sequence"], first["alias"], first["mode"]), (0, "a", "changes"))
        self.assertEqual((added(first), removed(first)), ([("1",)], []))
        server.update("INSERT DATA { :b :v 5 }")
        server.update("DELETE { :a :v ?v } INSERT { :a :v 2 } WHERE { :a :v ?v }")
        change = client.notification()
        self.assertEqual((change["sequence"], change["spuid"]), (1, first["spuid"]))
        self.assertEqual((added(change), removed(change)), ([("2",)], [("1",)]))
        self.assertNotIn("alias", change)
        server.succeed("PUT", "/store?default", PREFIXES + ":a :v 2, 3 .")
        change = client.notification()
        self.assertEqual((added(change), removed(change)), ([("3",)], []))
        spuid = {"spuid": first["spuid"]}
        self.assertEqual(client.ask({"unsubscribe": spuid}), {"unsubscribed": spuid})
        wait_for(lambda: server.metric("unnamed_queries") == 0)

    def test_many_dialects_share_a_socket(self):
        server = self.serve()
        client = server.connect()
        queries = {
            "cqels": PREFIXES + "SELECT ?v { STREAM :in [NOW] { ?s :v ?v } }",
            "csparql": f"REGISTER QUERY q AS {PREFIXES} SELECT ?v FROM STREAM <{IN}> "
            "[RANGE 1s STEP 1s] WHERE { ?s :v ?v }",
            "rspql": PREFIXES + "REGISTER ISTREAM <out> AS SELECT ?v FROM NAMED WINDOW <w> ON :in "
            "[RANGE PT10S] WHERE { WINDOW <w> { ?s :v ?v } }",
            "construct": PREFIXES + "CONSTRUCT { ?s :saw ?v } WHERE { STREAM :in { ?s :v ?v } }",
        }
        names = {client.subscribe(sparql=text)["spuid"]: name for name, text in queries.items()}
        server.publish(counting(1))
        server.succeed("POST", "/clocks/recorded?end")
        found = {
            names[note["spuid"]]: added(note) for note in (client.notification() for _ in names)
        }
        self.assertEqual(
            found, {**{name: [("0",)] for name in queries}, "construct": [("a", "saw", "0")]}
        )

    def test_a_construct_registered_as_a_stream_only_reports(self):
        server = self.serve()
        clients = [
            server.subscribe(f"REGISTER {kind} :out AS CONSTRUCT {{ ?s :saw ?v }} {rest}")[0]
            for kind, rest in {
                "STREAM": "FROM STREAM :in [RANGE 1s STEP 1s] { ?s :v ?v }",
                "ISTREAM": "FROM NAMED WINDOW :w ON :in [RANGE PT1S] { WINDOW :w { ?s :v ?v } }",
            }.items()
        ]
        server.publish(counting(1))
        server.succeed("POST", "/clocks/recorded?end")
        for client in clients:
            self.assertEqual(added(client.notification()), [("a", "saw", "0")])
        self.assertEqual([each["stream"] for each in server.get("/streams").json["streams"]], [IN])

    def test_a_construct_reports_what_is_stored_after_its_acknowledgement(self):
        server = self.serve()
        server.update("INSERT DATA { :a :v 1 }")
        client, first = server.subscribe("CONSTRUCT WHERE { ?s :v ?v }")
        self.assertEqual(added(first), [])
        second = client.notification()
        self.assertEqual((second["sequence"], added(second)), (1, [("a", "v", "1")]))

    def test_a_protocol_dataset(self):
        server = self.serve()
        server.update("INSERT DATA { :a :v 1 GRAPH :g { :a :v 2 } }")
        self.assertEqual(
            added(server.subscribe(STORED, **{"default-graph-uri": [EX + "g"]})[1]), [("2",)]
        )
        self.assertEqual(added(server.subscribe(STORED)[1]), [("1",)])

    def test_equal_subscriptions_share_a_statement_and_its_window(self):
        server = self.serve()
        text = "SELECT ?v {\n STREAM :in [RANGE 1h] { ?s :v ?v } }"
        early, first = server.subscribe(text)
        server.publish(":a :v 1 .")
        late, second = server.subscribe(text.replace("\n", "\r\n\n    ") + "\n")
        self.assertEqual((added(second), server.metric("unnamed_queries")), ([("1",)], 1))
        self.assertNotEqual(first["spuid"], second["spuid"])
        server.publish(":a :v 2 .")
        self.assertEqual([early.notification()["sequence"] for _ in range(2)], [1, 2])
        early.ask({"unsubscribe": {"spuid": first["spuid"]}})
        server.publish(":a :v 3 .")
        self.assertEqual([late.notification()["sequence"] for _ in range(2)], [1, 2])

    def test_bad_requests_leave_the_socket_open_and_the_store_alone(self):
        server = self.serve()
        server.update("INSERT DATA { :a :v 1 }")
        client = server.connect()
        for text in ["{", "[]", '{"subscribe":1}', '{"unsubscribe":{}}', b'"\xff"']:
            self.assertEqual(client.ask(text)["status_code"], 400)
        writes = ["CLEAR ALL", "DELETE WHERE { ?s ?p ?o }", f"{STORED} ; INSERT DATA {{ :b :v 1 }}"]
        writes += [
            "INSERT { STREAM :in { :a :v 1 } } WHERE {}",
            "REGISTER VIEW :g AS CONSTRUCT { :a :v 2 } {}",
        ]
        for members, status, cause in [
            *(({"sparql": PREFIXES + text}, 400, "cannot change the store") for text in writes),
            ({"sparql": "SELECT * {\n  ?s }"}, 400, "query:2:6"),
            ({"sparql": "ASK {} ; ASK {}"}, 400, "one query"),
            ({"sparql": ""}, 400, "one query"),
            ({"sparql": 5}, 400, "string"),
            ({"sparql": "ASK {}", "mode": "all"}, 400, "mode"),
            ({}, 400, "one of"),
            ({"query": "absent"}, 404, "absent"),
        ]:
            error = client.ask({"subscribe": {**members, "alias": "a"}})
            self.assertEqual((error["status_code"], error["alias"]), (status, "a"), error)
            self.assertIn(cause, error["error_description"])
        self.assertEqual(added(client.subscribe(sparql="SELECT ?v { ?s ?p ?v }")), [("1",)])

    def test_a_stream_shows_the_events_that_rules_emit(self):
        server = self.serve()
        server.put("relay", "INSERT { STREAM :out { ?s :w ?v } } WHERE { STREAM :in { ?s :v ?v } }")
        client = server.connect()
        client.subscribe(stream=EX + "out")
        server.publish(":a :v 7 .")
        note = client.notification()
        self.assertEqual((note["stream"], added(note)[-1][:3]), (EX + "out", ("a", "w", "7")))

    def test_a_query_past_its_limit_is_removed_and_the_others_go_on(self):
        for option in [("--query-work", "5000"), ("--query-memory", "256K")]:
            server = self.serve(*option)
            greedy = "SELECT DISTINCT ?a ?b ?c { STREAM :in [ALL] { ?s :v ?a, ?b, ?c } }"
            client, first = server.subscribe(greedy, alias="greedy")
            server.put("named", greedy)
            modest, _ = server.subscribe("SELECT ?s { STREAM :in { ?s :v 0 } }")
            many = f":a :v {', '.join(map(str, range(100)))} ."
            server.publish(many)
            error = client.receive()
            self.assertEqual((error["status_code"], error["spuid"]), (422, first["spuid"]))
            self.assertEqual(error["alias"], "greedy")
            self.refused(server.get("/queries/named/results"), 422)
            server.publish(many)
            self.assertEqual([added(modest.notification()) for _ in range(2)], [[("a",)]] * 2)
            self.assertEqual(server.put("named", greedy).json["status"], "replaced")


class Resuming(ServerTest):
    def test_a_client_resumes_where_it_was(self):
        server = self.serve()
        server.subscribe(STORED)
        server.update("INSERT DATA { :a :v 0 }")
        client, first = server.subscribe(STORED)
        server.update("INSERT DATA { :a :v 1 }")
        client.notification()
        client.drop()
        for n in [2, 3]:
            server.update(f"INSERT DATA {{ :a :v {n} }}")
        client = server.connect()
        place = {"spuid": first["spuid"], "sequence": 1, "alias": "a"}
        self.assertEqual(
            client.ask({"subscribe": {"sparql": PREFIXES + STORED, **place}}), {"resumed": place}
        )
        server.update("INSERT DATA { :a :v 4 }")
        notes = [client.notification() for _ in range(3)]
        self.assertEqual(
            [(n["sequence"], added(n)) for n in notes], [(n, [(str(n),)]) for n in [2, 3, 4]]
        )

    def test_a_client_that_cannot_resume_starts_afresh(self):
        server = self.serve("--linger", "0")
        client, first = server.subscribe(STORED)
        other = PREFIXES + "SELECT ?w { :a :v ?w }"
        self.assertTrue(
            server.connect().subscribe(sparql=other, spuid=first["spuid"], sequence=0)["restart"]
        )
        client.drop()
        wait_for(lambda: server.metric("unnamed_queries") == 1)
        server.update("INSERT DATA { :a :v 1 }")
        client, again = server.subscribe(STORED, spuid=first["spuid"], sequence=0)
        self.assertEqual((again["restart"], again["sequence"], added(again)), (True, 0, [("1",)]))
        self.assertEqual(
            client.ask({"subscribe": {"spuid": again["spuid"], "sequence": 5}})["status_code"], 410
        )

    def test_history_is_bounded(self):
        server = self.serve()
        client = server.connect()
        spuid = client.subscribe(stream=IN)["spuid"]
        client.drop()
        for _ in range(10):
            server.publish(BULKY)
        self.assertLess(server.metric("notification_bytes"), 9_000_000)
        client = server.connect()
        self.assertIn("resumed", client.ask({"subscribe": {"spuid": spuid, "sequence": 1000}}))
        self.assertTrue(client.subscribe(stream=IN, spuid=spuid, sequence=1)["restart"])

    def test_server_sent_events_resume_too(self):
        server = self.serve()
        server.put("stored", STORED)
        for n, path in enumerate(
            ["/queries/stored/results", url("/subscribe", sparql=PREFIXES + STORED)]
        ):
            events = server.events(path)
            self.assertEqual(len(added(events.notification())), n)
            events.drop()
            wait_for(lambda: server.metric("subscriptions") == 0)
            server.update(f"INSERT DATA {{ :a :v {n} }}")
            events = server.events(path, last=events.id)
            self.assertIn("resumed", events.receive())
            self.assertEqual(added(events.notification()), [(str(n),)])
            events.drop()
        self.assertTrue(server.events(path, last="unknown").notification()["restart"])
        self.refused(server.get("/subscribe?sparql=nonsense"), 400, "query:1:1")

    def test_a_slow_subscriber_is_dropped_and_told(self):
        server = self.serve("--max-backlog", "1M")
        slow, quick = server.connect(receive_buffer=4096), server.connect()
        events = server.events(url("/subscribe", stream=IN), receive_buffer=4096)
        spuid = slow.subscribe(stream=IN)["spuid"]
        quick.subscribe(stream=IN)
        for _ in range(10):
            server.publish(BULKY)
            for _ in range(100):
                quick.notification()
        self.assertEqual(server.metric("dropped_subscriptions_total"), 2)
        events.notification()
        for client in [events, slow]:
            count = 0
            while note := (message := client.receive()).get("notification"):
                count += 1
                self.assertEqual(note["sequence"], count)
            self.assertEqual((message["error"], message["sequence"]), ("slow_subscriber", count))
        self.assertEqual(message["spuid"], spuid)
        self.assertIsNone(events.receive())


class NamedQueries(ServerTest):
    COUNTER = """INSERT DATA { :c :n 0 ; :by [] } ;
        DELETE { :c :n ?n } INSERT { :c :n ?m }
        WHERE { STREAM :in { ?s :v ?v } :c :n ?n BIND(?n + %d AS ?m) }"""

    def test_a_set_is_put_replaced_and_deleted(self):
        server = self.serve()
        self.assertEqual(server.put("count", self.COUNTER % 1).status, 201)
        server.publish(counting(2))
        self.assertEqual(server.put("count", self.COUNTER % 1).json["status"], "unchanged")
        self.assertEqual(server.get("/queries").json["queries"][0]["statements"][0]["firings"], 2)
        self.assertEqual(server.put("count", self.COUNTER % 10).json["status"], "replaced")
        self.refused(server.request("PUT", "/queries/count", "INSERT {"), 400, "count:1:9")
        failing = PREFIXES + "INSERT DATA { :x :y :z } ; COPY :absent TO :b ; ASK {}"
        self.refused(server.request("PUT", "/queries/count", failing), 400)
        self.assertEqual(server.get("/queries/count").text, PREFIXES + self.COUNTER % 10)
        server.publish(":a :v 1 .")
        self.assertEqual(server.request("DELETE", "/queries/count").status, 204)
        server.publish(":a :v 1 .")
        self.assertEqual(
            (server.select("SELECT ?n { :c :n ?n }"), server.metric("store_quads")), ([("12",)], 2)
        )
        for method in ["GET", "DELETE"]:
            self.refused(server.request(method, "/queries/count"), 404)
        self.refused(server.request("PUT", "/queries/a%20b", "ASK {}"), 400, "name")
        self.refused(server.request("PUT", "/queries/empty", ""), 400, "no statement")

    def test_a_file_may_be_utf16(self):
        server = self.serve()
        server.succeed("PUT", "/queries/q", 'SELECT ("é" AS ?v) {}\r\n'.encode("utf-16"))
        self.assertEqual(rows(server.get("/queries/q/results").json), [("é",)])

    def test_results_and_plan(self):
        server = self.serve()
        server.update("INSERT DATA { :a :v 1, 2 }")
        server.put(
            "two", f"# @name all\n{STORED} ORDER BY DESC(?v) ;\n# @name any\nASK {{ :a :v 2 }}"
        )
        self.assertEqual(
            server.get("/queries/two/results?statement=all&format=csv").text, "v\r\n2\r\n1\r\n"
        )
        self.assertTrue(server.get("/queries/any/results").json["boolean"])
        self.refused(server.get("/queries/two/results"), 400, "'all'")
        self.assertIn("digraph", server.get("/queries/two/plan?format=dot").text)
        self.assertEqual(server.metric('statement_added_rows_total{set="two",statement="all"}'), 2)

    def test_subscribers_follow_a_replacement_and_are_told_of_a_deletion(self):
        server = self.serve()
        server.update("INSERT DATA { :a :v 1, 2 }")
        server.put("q", STORED)
        client = server.connect()
        client.subscribe(query="q", alias="a")
        server.put("q", "SELECT ?v { :a :v ?v FILTER(?v > 1) }")
        note = client.notification()
        self.assertEqual((note["sequence"], note["restart"], added(note)), (1, True, [("2",)]))
        server.update("INSERT DATA { :a :v 3 }")
        server.succeed("DELETE", "/queries/q")
        self.assertEqual(added(client.notification()), [("3",)])
        error = client.receive()
        self.assertEqual((error["status_code"], error["alias"]), (410, "a"))

    def test_the_files_of_the_command_line_start_together_and_are_sets_of_their_own(self):
        self.write(
            "first.ru", PREFIXES + "INSERT { :a :v 0 } WHERE { FILTER NOT EXISTS { :a :v 1 } }"
        )
        self.write("second.rq", PREFIXES + "INSERT DATA { :a :v 1 } ; # @name stored\n" + STORED)
        server = self.serve("--rules", "first.ru", "--query", "second.rq")
        client = server.connect()
        self.assertEqual(added(client.subscribe(query="second")), [("1",)])
        server.succeed("DELETE", "/queries/first")
        server.update("DELETE DATA { :a :v 1 }")
        self.assertEqual(removed(client.notification()), [("1",)])
        self.assertEqual(rows(server.get("/queries/second/results").json), [])


class Commands(ServerTest):
    def follow(self, *arguments):
        process = subprocess.Popen(
            [WEIR, "subscribe", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process, reports(read_until(process.stdout.fileno(), b"\n"))[0]

    def test_publish_skips_a_bad_event_and_subscribe_prints_the_rest(self):
        server = self.serve()
        process, first = self.follow(server.url, self.write("q.rq", PREFIXES + EACH), "-n", "3")
        self.assertEqual(first["added"], [])
        events = PREFIXES + counting(2) + ":bad { :a :v }\n:e { :a :v 2 }"
        done = weir("publish", "--server", server.url, "--stream", IN, "-", stdin=events)
        self.assertEqual(done.returncode, 1)
        self.assertIn(":8:14", done.stderr)
        self.assertEqual(values(process.communicate(timeout=30)[0]), ["0", "1", "2"])
        self.assertEqual(process.returncode, 0)

    def test_a_url_may_name_the_route_and_its_parameters(self):
        server = self.serve()
        socket = server.url.replace("http", "ws")
        process, _ = self.follow(f"{socket}/subscribe", "-e", PREFIXES + EACH, "-n", "2")
        for number, route in enumerate([f"{socket}/publish", f"{server.url}/streams/"]):
            event = f"{PREFIXES} :e {{ :a :v {number} }}"
            done = weir("publish", f"{route}?stream={IN}", "-", stdin=event)
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(values(process.communicate(timeout=30)[0]), ["0", "1"])

    def test_a_prefixed_stream_name_is_not_taken_for_an_iri(self):
        done = weir("publish", self.serve().url, "--stream", ":in", "-", stdin="<a:a> <a:b> 1 .")
        self.assertEqual(done.returncode, 1)
        self.assertIn("give the whole IRI", done.stderr)

    def test_subscribe_outlasts_its_server(self):
        server = self.serve()
        process, _ = self.follow(server.url, "-e", PREFIXES + STORED, "-n", "1")
        server.process.terminate()
        server.process.wait(30)
        self.serve("--port", server.port, "--data", self.write("a.ttl", PREFIXES + ":a :v 1 ."))
        output = process.communicate(timeout=30)[0]
        self.assertEqual((reports(output)[0]["restart"], values(output)), (True, ["1"]))

    def test_refusals_are_explained(self):
        server = self.serve()
        done = weir("subscribe", server.url, "-e", "SELECT {")
        self.assertEqual(done.returncode, 2)
        self.assertIn("query:1:8", done.stderr)
        done = weir(
            "publish", server.url, "--stream", "weir:late", "-", stdin="<a:a> <a:b> <a:c> ."
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("engine alone", done.stderr)
