"""A standing SERVICE at another weir, or at a SEPA broker."""

import json
import time

from tests.cli.support import EX, PREFIXES
from tests.federation.broker import Broker, frame
from tests.federation.standing import StandingTest, Table
from tests.server.support import url, wait_for
from tests.server.websocket import PING, PONG


def every(endpoint, keywords="SERVICE"):
    return f"SELECT ?s ?v {{ {keywords} <{endpoint}> {{ ?s :v ?v }} }}"


class AnotherWeir(StandingTest):
    def test_changes_on_either_side_change_the_join(self):
        remote = self.remote(":a :v 1 . :b :v 2 .")
        local = self.local(remote.endpoint)
        local.update("INSERT DATA { :a a :T }")
        table = Table(local, f"SELECT * {{ ?s a :T SERVICE <{remote.endpoint}> {{ ?s :v ?v }} }}")
        table.becomes(("a", "1"))
        local.update("INSERT DATA { :b a :T }")
        remote.update("DELETE DATA { :a :v 1 } ; INSERT DATA { :a :v 3 }")
        table.becomes(("a", "3"), ("b", "2"))
        self.assertEqual(self.endpoint_metric(local, "requests_total", remote.endpoint), 1)
        self.assertEqual(remote.metric("subscriptions"), 1)
        table.client.send({"unsubscribe": {"spuid": table.last["spuid"]}})
        wait_for(lambda: remote.metric("unnamed_queries") == 0)

    def test_a_remote_stream_fires_a_rule_for_each_event_and_a_view_follows(self):
        remote = self.remote("[] :v 7 .")
        local = self.local(remote.url)
        local.put(
            "rules",
            f"""INSERT {{ [] :saw ?v }}
                WHERE {{ SERVICE <{remote.endpoint}> {{ STREAM :in {{ ?s :v ?v }} }} }} ;
                REGISTER VIEW :copy AS CONSTRUCT {{ ?s :v ?v }}
                WHERE {{ SERVICE <{remote.endpoint}> {{ ?s :v ?v }} }}""",
        )
        wait_for(lambda: remote.metric("subscriptions") == 2)
        remote.publish(":e1 { :a :v 1 } :e2 { :a :v 1 } :e3 { :a :v 2 }")
        wait_for(
            lambda: sorted(local.select("SELECT ?v { [] :saw ?v }")) == [("1",), ("1",), ("2",)]
        )
        self.assertNotIn(EX + "in", local.get("/streams").text)
        copied = "SELECT ?v { GRAPH :copy { ?s :v ?v } }"
        wait_for(lambda: local.select(copied) == [("7",)])
        remote.update("DELETE WHERE { ?s :v ?v }")
        wait_for(lambda: local.select(copied) == [])

    def test_after_an_outage_only_the_difference_is_told(self):
        remote = self.remote(":a :v 1 . :b :v 2 .")
        local = self.local(remote.url)
        table = Table(local, every(remote.endpoint))
        silent = Table(local, every(remote.endpoint, "SERVICE SILENT"))
        silent.becomes(("a", "1"), ("b", "2"))
        table.becomes(("a", "1"), ("b", "2"))
        remote.kill()
        table.fails(remote.endpoint)
        silent.becomes(())
        self.assertEqual(table.failures[0]["endpoint"], remote.endpoint)
        self.assertEqual(self.endpoint_metric(local, "failing_blocks", remote.endpoint), 2)
        self.assertIn(remote.endpoint, local.log())
        self.assertTrue(Table(local, every(remote.endpoint)).failures)
        self.remote(":b :v 2 . :c :v 3 .", "--port", remote.port)
        for each in (table, silent):
            each.becomes(("b", "2"), ("c", "3"))
            each.recovers()
        self.assertEqual((len(table.added), table.removed), (3, [("a", "1")]))

    def test_a_token_for_the_endpoint_alone_serves_its_subscription(self):
        token = self.command(
            "token", "--tokens", "tokens", "--rights", "read", "ann"
        ).stdout.strip()
        remote = self.remote(":a :v 1 .", "--tokens", "tokens")
        secrets = self.write("secrets", f"{remote.endpoint} Bearer {token}\n")
        local = self.local(remote.url, options=["--remote-credentials", secrets])
        Table(local, every(remote.endpoint)).becomes(("a", "1"))
        remote.headers = {"Authorization": f"Bearer {token}"}
        self.assertEqual(remote.metric("subscriptions"), 1)
        Table(self.local(remote.url), every(remote.endpoint)).fails(remote.endpoint, "401")

    def test_endpoints_come_and_go_with_the_data_that_names_them(self):
        first, second = self.remote(":a :v 1 ."), self.remote(":b :v 2 .")
        dead = self.dead_url()
        local = self.local(first.url, second.url, dead)
        table = Table(local, "SELECT ?n ?v { ?n :at ?e SERVICE ?e { ?s :v ?v } }")
        local.update(f"INSERT DATA {{ :x :at <{dead}>, 5 . :one :at <{first.endpoint}> }}")
        local.update(f"INSERT DATA {{ :two :at <{second.endpoint}> }}")
        table.becomes(("one", "1"), ("two", "2"))
        table.fails(dead)
        table.fails("?e names no endpoint")
        local.update("DELETE WHERE { :x :at ?e . :one :at ?f }")
        table.becomes(("two", "2"))
        table.recovers()
        wait_for(lambda: first.metric("subscriptions") == 0)

    def test_an_endpoint_that_is_not_allowed_is_refused_at_once(self):
        site = self.fixed("")
        local = self.local()
        for text in (every(site.url), "SELECT * { SERVICE ALL { ?s :v ?v } }"):
            self.refused(local.request("PUT", "/queries/q", PREFIXES + text), 403, "SERVICE")
        table = Table(local, every(site.url, "SERVICE SILENT"))
        table.becomes(())
        table.fails("--allow-remote")
        self.assertEqual(site.asked, [])

    def test_an_update_reads_an_endpoint(self):
        remote = self.remote(":a :v 1 . :b :v 2 .")
        local = self.local(remote.endpoint, db="db")
        text = "INSERT { ?s :copy ?v } WHERE { VALUES ?s { :a } SERVICE <E> { ?s :v ?v } }"
        local.update(text.replace("<E>", f"<{remote.endpoint}>"))
        elsewhere = url("/update", update=PREFIXES + text.replace("<E>", f"<{remote.url}/query>"))
        self.refused(local.request("POST", elsewhere), 403, "--allow-remote")
        local.kill()
        self.assertEqual(self.ask("SELECT ?s ?v { ?s :copy ?v }"), ["a,1"])


class Sepa(StandingTest):
    def follow(self, *options):
        broker = Broker(self)
        local = self.local(broker.url, options=options)
        return broker, Table(local, every(broker.url))

    def test_notifications_are_changes_and_a_new_connection_starts_afresh(self):
        broker, table = self.follow()
        peer = broker.subscriber()
        self.assertEqual(peer.request["sparql"], f"SELECT * WHERE {{ ?s <{EX}v> ?v }}")
        peer.notify([("a", "1"), ("b", "é" * 70000)])
        text = peer.text([("a", "2")], [("a", "1"), ("b", "é" * 70000), ("never", "had")])
        peer.write(frame(b'{"ping":"now"}') + frame(text[:9], final=False) + frame(b"hi", PING))
        peer.write(frame(text[9:], opcode=0))
        self.assertEqual(peer.receive_frame(), (PONG, b"hi"))
        table.becomes(("a", "2"))
        peer.close()
        peer = broker.subscriber()
        self.assertNotIn("spuid", peer.request)
        peer.notify([("a", "2"), ("c", "3")])
        table.becomes(("a", "2"), ("c", "3"))
        self.assertEqual(table.added.count(("a", "2")), 1)
        table.client.send({"unsubscribe": {"spuid": table.last["spuid"]}})
        self.assertEqual(peer.receive()["unsubscribe"]["spuid"], "sepa://spuid/1")

    def test_a_description_leads_to_the_broker_which_gets_its_own_token(self):
        broker = Broker(self)
        site = self.fixed(f"[] <urn:weir:subscribeEndpoint> <{broker.url}> .", "text/turtle")
        secrets = self.write("secrets", f"{broker.url} Bearer sesame\n")
        local = self.local(site.url, broker.url, options=["--remote-credentials", secrets])
        table = Table(local, every(site.url))
        peer = broker.subscriber()
        self.assertEqual(peer.request["authorization"], "Bearer sesame")
        self.assertIsNone(site.asked[0].headers["Authorization"])
        peer.notify([("a", "1")])
        table.becomes(("a", "1"))

    def test_a_redirect_is_checked_and_takes_no_secret_along(self):
        first, second, third = Broker(self), Broker(self), Broker(self)
        secrets = self.write("secrets", f"{first.url} Basic ann:sesame\n")
        local = self.local(first.url, second.url, options=["--remote-credentials", secrets])
        table = Table(local, every(first.url))
        for target in (third, second):
            peer = first.accept()
            self.assertEqual(peer.headers["Authorization"], "Basic YW5uOnNlc2FtZQ==")
            peer.write(f"HTTP/1.1 307 There\r\nLocation: {target.url}\r\n\r\n".encode())
        peer = second.subscriber()
        self.assertNotIn("sesame", json.dumps([peer.headers, peer.request]))
        self.assertNotIn("Authorization", peer.headers)
        table.fails(first.url, third.url, "is not allowed")
        self.assertTrue(third.connections.empty())

    def test_each_kind_of_bad_reply_is_an_error_that_names_the_broker(self):
        broker, table = self.follow("--max-reply", "10K")
        error = json.dumps({"error": "bad", "error_description": "no\x1b way"}).encode()
        rows = [("a", "x" * 3000)]
        cases = [
            ("bad JSON", lambda peer: frame(b"<html>")),
            ("refused the subscription: no  way", lambda peer: frame(error)),
            ("malformed WebSocket frame", lambda peer: b"\xff" * 20),
            ("message larger", lambda peer: frame(b" " * 11000)),
            ("the result at", lambda peer: b"".join(frame(peer.text(rows)) for _ in range(4))),
        ]
        for words, reply in cases:
            peer = broker.subscriber()
            peer.write(reply(peer))
            table.fails(broker.url, words)

    def test_a_gap_or_a_wrong_handshake_is_an_error(self):
        broker, table = self.follow()
        broker.accept().write(b"HTTP/1.1 101 Yes\r\n\r\n")
        table.fails(broker.url, "Sec-WebSocket-Accept")
        peer = broker.subscriber()
        peer.notify([("a", "1")])
        peer.sequence += 1
        peer.notify([("b", "2")])
        table.fails(broker.url, "notification 2 after 0")
        self.assertEqual(table.added, [("a", "1")])

    def test_a_missing_or_endless_reply_runs_out_of_time(self):
        def answer(peer):
            peer.notify([("a", "1")])

        def trickle(peer):
            answer(peer)
            peer.write(frame(b" ", final=False))
            while True:
                peer.write(frame(b"", opcode=0, final=False))
                time.sleep(0.02)

        for treat, rows, words in [
            (lambda peer: None, [], "did not reply in time"),
            (trickle, [("a", "1")], "did not reply in time"),
            (answer, [("a", "1")], "did not answer a ping in time"),
        ]:
            broker = Broker(self, treat)
            local = self.local(broker.url, options=["--remote-timeout", "300ms"])
            table = Table(local, every(broker.url))
            table.becomes(*rows)
            table.fails(broker.url, words)
            local.stop()
