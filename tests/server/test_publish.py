"""Events in: acknowledgements, ids, order, clocks, and the same reports as weir run."""

import gzip
import json
import threading
from collections import defaultdict
from datetime import UTC, datetime

from tests.cli.support import EACH, EX, PREFIXES, counting, event, reports, stamp
from tests.server.support import IN, ServerTest, added, url
from tests.server.websocket import BINARY, PING, PONG, TEXT, ClosedError, RefusedError, frame
from tests.support import shared, weir

SUMS = "SELECT (SUM(?v) AS ?sum) { STREAM :in [RANGE 2s TUMBLING] { GRAPH ?e { ?s :v ?v } } }"


def now(seconds, triples):
    return event(seconds, triples, start=datetime.now(UTC))


class Messages(ServerTest):
    def test_any_syntax_is_an_event(self):
        server = self.serve()
        client = server.connect()
        client.subscribe(stream="weir:input")
        xml = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{EX}">
                  <rdf:Description rdf:about="{EX}a"><v>1</v></rdf:Description></rdf:RDF>"""
        for kind, body in [
            ("text/turtle", PREFIXES + ":a :v 1 ."),
            ("application/n-quads", f'<{EX}a> <{EX}v> "1" <{EX}e> .\r\n'),
            ("application/rdf+xml", xml),
            ("application/gzip", gzip.compress(PREFIXES.encode()) + gzip.compress(b":a :v 1 .")),
            ("application/x-www-form-urlencoded", xml),
            ("text/plain", (PREFIXES + ":e { :a :v 1 }").encode("utf-16")),
            (
                "application/trig",
                iter([b"\xef\xbb\xbf", PREFIXES.encode(), b":e { :a ", b":v 1 }"]),
            ),
        ]:
            self.assertEqual(
                server.succeed("POST", "/streams", body, Content_Type=kind).json["events"], 1
            )
            self.assertEqual(added(client.notification())[0][:3], ("a", "v", "1"))

    def test_a_message_with_a_bad_event_is_refused_whole(self):
        server = self.serve()
        target = url("/streams", stream=IN)
        bad = PREFIXES + ":e1 { :a :v 1 }\n:e2 { :a :v }\n:e3 { :a :v 3 }"
        self.refused(server.request("POST", target, bad), 400, "message:5:13")
        ahead = PREFIXES + now(0, ":a :v 1") + now(600, ":a :v 2")
        self.refused(server.request("POST", target, ahead), 400, "five minutes")
        publisher = server.publisher()
        error = publisher.ask(bad)
        self.assertEqual((error["status_code"], error["line"], error["sequence"]), (400, 5, 1))
        self.assertEqual(publisher.ask(b"<a> <b> '\xff' .")["status_code"], 400)
        self.assertEqual(server.get(target).json["events"], 0)
        self.assertEqual(publisher.ask(PREFIXES + ":a :v 1 .")["ack"]["events"], 1)
        self.refused(server.request("POST", "/streams?stream=weir:late", "<a> <b> <c> ."), 403)
        with self.assertRaisesRegex(RefusedError, "400"):
            server.publisher(stream="no iri")

    def test_a_message_sent_again_does_no_harm(self):
        server = self.serve()
        target = url("/streams", stream=IN)
        self.refused(server.request("POST", target + "&id=1", "bad"), 400)
        self.assertFalse(server.publish(":a :v 1 .", id="1")["duplicate"])
        again = server.succeed("POST", target, PREFIXES + ":a :v 1 .", Idempotency_Key="1").json
        self.assertEqual((again["duplicate"], again["events"]), (True, 0))
        self.refused(
            server.request("POST", target + "&id=1", PREFIXES + ":a :v 2 ."), 409, "different"
        )
        self.assertFalse(server.publish(":a :v 1 .", stream=EX + "other", id="1")["duplicate"])
        for is_duplicate in [False, True]:
            ack = server.publisher().ask(f"# @id pond 7\r\n{PREFIXES}:a :v 1 .")["ack"]
            self.assertEqual((ack["id"], ack["duplicate"]), ("pond 7", is_duplicate))
        packed = gzip.compress(f"# @id pond 7\r\n{PREFIXES}:a :v 1 .".encode())
        self.assertTrue(server.succeed("POST", target, packed).json["duplicate"])
        self.assertEqual(server.get(target).json["events"], 2)

    def test_only_a_binary_message_may_be_other_than_utf_8(self):
        publisher = self.serve().publisher()
        packed = gzip.compress(b"<a> <b> <c> .")
        publisher.connection.sendall(frame(packed[:5], BINARY, False) + frame(packed[5:], 0))
        self.assertEqual(publisher.receive()["ack"]["events"], 1)
        publisher.connection.sendall(frame(packed, TEXT))
        self.assertRaisesRegex(ClosedError, "1007", publisher.receive)

    def test_frames_may_be_fragments_and_may_come_with_the_handshake(self):
        server = self.serve()
        publisher = server.connect("/publish", early=frame(b"<a> <b> <c> ."))
        self.assertEqual(publisher.receive()["ack"]["events"], 1)
        pieces = [frame(b"<a> <b> '\xc3", TEXT, False), frame(b"hi", PING), frame(b"\xa9' .", 0)]
        publisher.connection.sendall(b"".join(pieces))
        frames = dict(publisher.receive_frame() for _ in range(2))
        self.assertEqual((frames[PONG], json.loads(frames[TEXT])["ack"]["events"]), (b"hi", 1))
        publisher.connection.sendall(frame(b"<a> <b> <c> .", BINARY) + frame(b""))
        self.assertEqual([publisher.receive()["ack"]["events"] for _ in range(2)], [1, 0])

    def test_a_flood_of_large_and_small_messages_keeps_its_order(self):
        server = self.serve()
        client, publisher = server.connect(), server.publisher()
        client.subscribe(stream=IN)
        count = 4000
        texts = (f"<a> <v> {n} ." + " " * (300_000 if n % 100 == 0 else 0) for n in range(count))
        flood = b"".join(frame(text.encode()) for text in texts)
        sender = threading.Thread(target=publisher.connection.sendall, args=[flood])
        sender.start()
        acknowledged = [publisher.receive()["ack"]["sequence"] for _ in range(count)]
        sender.join()
        self.assertEqual(acknowledged, list(range(1, count + 1)))
        self.assertEqual(
            [int(added(client.notification())[0][2]) for _ in range(count)], list(range(count))
        )

    def test_a_publisher_that_reads_no_acknowledgements_is_held_back(self):
        server = self.serve()
        publisher = server.connect("/publish", receive_buffer=4096)
        publisher.connection.settimeout(1)
        burst = frame(b"# @id " + b"x" * 250) * 1000
        with self.assertRaises(TimeoutError):
            for _ in range(1000):
                publisher.connection.sendall(burst)
        self.assertEqual(server.publish(":a :v 1 .")["events"], 1)

    def test_an_event_that_is_rolled_back_is_reported(self):
        server = self.serve()
        server.put(
            "echo", "INSERT { STREAM :in { ?s :again 1 } } WHERE { STREAM :in { ?s :again 1 } }"
        )
        answer = server.request(
            "POST", url("/streams", stream=IN), PREFIXES + ":e { :a :again 1 } :f { :a :v 1 }"
        )
        self.refused(answer, 422, "echo")
        self.assertEqual((answer.json["error"], answer.json["failed"]), ("rolled_back", 1))


class Clocks(ServerTest):
    def test_a_recorded_clock_is_advanced_and_ended(self):
        server = self.serve()
        client, _ = server.subscribe(SUMS)
        self.assertEqual(server.publish(counting(2), clock="tape")["clock"], "tape")
        self.assertEqual(server.get("/clocks/tape").json["time"], stamp(1))
        server.succeed("POST", "/clocks/tape", json.dumps({"time": stamp(2)}))
        closed = client.notification()
        self.assertEqual(
            (added(closed), closed["window"]), ([("1",)], {"open": stamp(0), "close": stamp(2)})
        )
        self.assertEqual(server.publish(event(1, ":a :v 9") + event(3, ":a :v 3"))["late"], 1)
        self.refused(server.request("POST", url("/clocks/tape", time=stamp(0))), 409, "back")
        self.assertIsNone(server.succeed("POST", "/clocks/tape?end").json["time"])
        self.assertEqual(added(client.notification()), [("3",)])
        self.refused(server.request("POST", "/clocks/live?end"), 409)
        self.refused(server.request("POST", "/clocks/other?end"), 404)
        self.refused(server.request("POST", "/clocks/tape"), 400, "time=")

    def test_the_plus_of_a_zone_need_not_be_escaped(self):
        server = self.serve()
        server.publish(counting(1), clock="tape")
        answer = server.succeed("POST", "/clocks/tape?time=2026-01-01T01:00:05+01:00")
        self.assertEqual(answer.json["time"], stamp(5))

    def test_a_stream_keeps_its_clock(self):
        server = self.serve()
        self.assertEqual(
            server.publish(event(0, ":a :v 1"), stream=EX + "old")["clock"], "recorded"
        )
        self.assertEqual(server.publish(now(-60, ":a :v 1"))["clock"], "live")
        self.refused(
            server.request("POST", url("/streams", stream=IN, clock="x"), "<a> <b> <c> ."), 409
        )

    def test_the_live_clock_moves_by_itself(self):
        server = self.serve("--grace", "0")
        client, _ = server.subscribe(
            "SELECT ?v { STREAM :in [RANGE 100ms] { ?s :v ?v } }", mode="changes"
        )
        publisher = server.publisher()
        for _ in range(12):
            publisher.ask(PREFIXES + ":a :other 1 .")
        publisher.ask(PREFIXES + ":a :v 1 .")
        self.assertEqual(added(client.notification()), [("1",)])
        self.assertEqual(
            client.notification()["removedResults"]["results"]["bindings"][0]["v"]["value"], "1"
        )


def comparable(report):
    return report["time"], report.get("window"), report["added"], report["removed"]


class Replays(ServerTest):
    def check_replays(self, arguments, recording, stream):
        """Plays the recording twice, the second time beside a live stream."""
        expected = defaultdict(list)
        for report in reports(weir("run", *arguments, recording, cwd=self.folder).stdout):
            if report["time"]:
                expected[report["query"]].append(comparable(report))
        self.assertGreater(len(expected), 2)
        server = self.serve(*arguments)
        live, _ = server.subscribe("SELECT ?v { STREAM :live [RANGE 1h] { ?s :v ?v } }")
        for play in range(2):
            client = server.connect()
            for name in expected:
                client.subscribe(query=name)
            if play:
                server.publish(":a :v 1 .", stream=EX + "live")
                self.assertEqual(added(live.notification()), [("1",)])
            done = weir("publish", server.url, "--stream", stream, "--end", recording)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            found = defaultdict(list)
            wanted = sum(map(len, expected.values()))
            while sum(map(len, found.values())) < wanted:
                if note := client.receive().get("notification"):
                    sides = {
                        s: note[s + "Results"]["results"]["bindings"] for s in ["added", "removed"]
                    }
                    found[note["query"]].append(comparable({**note, **sides}))
            self.assertEqual(found, expected)
            for name in expected:
                counted = server.get(f"/queries/{name}?format=json").json["statements"][0][
                    "reports"
                ]
                self.assertLessEqual(counted, (play + 1) * (len(expected[name]) + 1))

    def test_generated_events(self):
        queries = {
            "each": EACH,
            "sums": SUMS,
            "most": "SELECT (MAX(?v) AS ?m) { STREAM :in [RANGE 5s] { ?s :v ?v } } GROUP BY ?s",
            "last": "SELECT ?v { STREAM :in [EVENTS 3 STEP 2] { ?s :v ?v } } ORDER BY ?v",
        }
        files = [
            f"--query={self.write(name + '.rq', PREFIXES + text)}" for name, text in queries.items()
        ]
        events = "".join(event(n * n % 7 + 7 * n, f":s{n % 3} :v {n * 5 % 11}") for n in range(60))
        self.check_replays(files, self.write("tape.trig", PREFIXES + events), IN)

    def test_aarhus_traffic(self):
        folder = shared("data", "aarhus")
        names = ["slow", "enrich", "hourly", "sliding", "jam", "busy"]
        arguments = [
            f"--data={folder}/roads.ttl",
            *(f"--query={folder}/queries/{n}.rq" for n in names),
        ]
        probe = self.serve(*arguments)
        streams = [s["stream"] for s in probe.get("/streams").json["streams"] if s["read"]]
        self.check_replays(arguments, folder / "sample.trig", *streams)
