"""One very large input or report must not harm the small ones after it."""

import json

from tests.cli.support import PREFIXES, CliTest, event
from tests.server.support import IN, ServerTest, added, url, wait_for

ROWS = 100
LONG = "x" * 100_000
# Its rows share one long term, so their text is 100 times as large as they are.
STATIC = PREFIXES + f":a :text '{LONG}' ; :n {', '.join(map(str, range(ROWS)))} ."
WIDE = "{ STREAM :in { ?s :wide ?w } :a :text ?t ; :n ?n }"
EACH = "SELECT ?v { STREAM :in { ?s :v ?v } }"


class Run(CliTest):
    def test_a_report_may_be_longer_than_the_memory(self):
        data = ["--data", self.file("data.ttl", STATIC), "--limit=memory=8M"]
        events = PREFIXES + event(1, ":a :wide 1") + event(2, ":a :wide 2")
        select, construct = f"SELECT ?n ?t {WIDE}", f"CONSTRUCT {{ [] :text ?t }} {WIDE}"
        for name, query in [
            *[(name, select) for name in ("jsonl", "csv", "tsv", "table")],
            *[(name, construct) for name in ("trig", "nquads")],
        ]:
            with self.subTest(name):
                text = self.query(query, events, *data, f"--format={name}").stdout
                self.assertEqual(text.count(LONG), 2 * ROWS)
                if name == "jsonl":
                    reports = map(json.loads, text.splitlines())
                    self.assertEqual([len(each["added"]) for each in reports], [ROWS] * 2)


class Serve(ServerTest):
    def fill(self, server, greedy, count, length):
        """How many messages of so many texts it takes, until the statement is removed again."""
        server.put("greedy", greedy)
        for turn in range(200):
            texts = " ".join(f":a :p '{turn} {n:0>{length}}' ." for n in range(count))
            answer = server.request("POST", url("/streams", stream=IN), PREFIXES + texts)
            if answer.status >= 400:
                break
        self.assertIn("memory is full", answer.complaint)
        server.succeed("DELETE", "/queries/greedy")
        return turn

    def test_the_room_of_short_terms_is_given_back_for_long_ones(self):
        for greedy in [
            "SELECT (COUNT(DISTINCT ?o) AS ?n) { STREAM :in [ALL] { ?s :p ?o } }",
            "REGISTER VIEW :g AS CONSTRUCT { :a :q ?o } { STREAM :in [ALL] { ?s :p ?o } }",
        ]:
            server = self.serve("--limit=memory=16M")
            server.update("INSERT DATA { :kept :as 'it was' }")
            at_first = self.fill(server, greedy, 1, 200_000)
            self.fill(server, greedy, 1000, 200)
            self.assertGreater(self.fill(server, greedy, 1, 200_000), at_first / 2)
            self.assertEqual(server.select("SELECT ?o { :kept :as ?o }"), [("it was",)])

    def test_room_is_given_back_for_a_query(self):
        server = self.serve(
            "--db", "db", "--data", self.write("data.ttl", STATIC), "--limit=memory=8M"
        )
        text = f"CONCAT(STR(?v), ' ', STR(?n), '{'x' * 180}')"
        server.put(
            "greedy",
            f"SELECT (COUNT(DISTINCT {text}) AS ?c) {{ STREAM :in [ALL] {{ ?s :v ?v }} :a :n ?n }}",
        )
        server.publish(f":a :v {', '.join(map(str, range(500)))} .")
        server.succeed("DELETE", "/queries/greedy")
        self.assertEqual(server.select("SELECT ?t { :a :text ?t }"), [(LONG,)])

    def test_a_notification_that_was_sent_keeps_no_event_out(self):
        for more in [[], ["--db", "db"]]:
            server = self.serve(
                "--data", self.write("data.ttl", STATIC), "--limit=memory=8M", *more
            )
            server.put("wide", f"SELECT ?n ?t {WIDE}")
            clients = [server.connect(), server.connect()]
            for client in clients:
                client.subscribe(query="wide")
            for sequence in (1, 2):
                server.publish(":a :wide 1 .")
                for client in clients:
                    note = client.notification()
                    self.assertEqual((note["sequence"], len(added(note))), (sequence, ROWS))

    def test_a_notification_that_was_spooled_keeps_no_event_out(self):
        self.write("wide.rq", PREFIXES + f"SELECT ?n ?t {WIDE}")
        server = self.serve(
            *("--data", self.write("data.ttl", STATIC), "--limit=memory=8M", "--query=wide.rq"),
            *("--db=db", "--spool=spool", "--send=wide=out.jsonl"),
        )
        server.publish(":a :wide 1 .")
        out = self.folder / "out.jsonl"
        wait_for(lambda: out.exists() and out.stat().st_size > ROWS * len(LONG))
        wait_for(lambda: server.request("POST", "/streams", PREFIXES + ":a :v 1 .").status == 200)

    def test_what_is_kept_for_resuming_keeps_no_event_out(self):
        for more in [[], ["--db", "db"]]:
            server = self.serve(
                "--data", self.write("data.ttl", STATIC), "--limit=memory=8M", *more
            )
            server.put("long", "SELECT ?t { STREAM :in { ?s :v ?v } :a :text ?t }")
            client = server.connect()
            client.subscribe(query="long")
            for _ in range(ROWS):
                server.publish(":a :v 1 .")
                self.assertEqual(added(client.notification()), [(LONG,)])

    def test_a_text_past_the_limit_is_not_sent(self):
        server = self.serve("--data", self.write("data.ttl", STATIC), "--query-memory=1M")
        greedy, _ = server.subscribe(f"SELECT ?n ?t {WIDE}")
        modest, _ = server.subscribe(EACH)
        server.publish(":a :wide 1 ; :v 1 .")
        errors = [greedy.receive()]
        self.assertEqual(added(modest.notification()), [("1",)])
        whole = PREFIXES + "SELECT * { :a :text ?t ; :n ?n }"
        errors.append(modest.ask({"subscribe": {"sparql": whole}}))
        for error in errors:
            self.assertEqual(error["status_code"], 422)
            self.assertIn("query-memory", error["error_description"])

    def test_an_output_follows_a_result_that_is_too_long_to_send(self):
        self.write("all.rq", PREFIXES + "SELECT ?n ?t { :a :text ?t ; :n ?n }")
        server = self.serve(
            *("--data", self.write("data.ttl", STATIC), "--query-memory=1M", "--query=all.rq"),
            *("--spool=spool", "--send=all=out.jsonl"),
        )
        server.update("INSERT DATA { :a :n -1 }")
        server.update("INSERT DATA { :a :text 'longer" + LONG + "' }")
        wait_for(lambda: "one input caused more" in server.log())
        server.update("DELETE DATA { :a :n -1 }")
        out = self.folder / "out.jsonl"
        wait_for(lambda: out.exists() and out.read_text().count("\n") == 2)
        notes = [json.loads(line)["notification"] for line in out.read_text().splitlines()]
        self.assertEqual([added(note) for note in notes], [[("-1", LONG)], []])
