"""A standing SERVICE at an endpoint that takes no subscriptions: polls and lookups."""

import json
import re
import subprocess
import threading

from tests.cli.support import EX, PATIENCE, PREFIXES, read_until, stamp
from tests.federation.standing import StandingTest, Table, events, results
from tests.server.support import rows, wait_for
from tests.support import WEIR

EACH = "SELECT ?s ?v { STREAM :in { ?s a :T } SERVICE <E> [LOOKUP 1h] { ?s :v ?v } }"


def keys_of(request):
    return re.findall(rf"^\(<{EX}(\w+)>", request.query or "", re.MULTILINE)


class PlainTest(StandingTest):
    def directory(self):
        """Gives each key its name in capitals, once `is_open` is set, unless `is_down`."""

        def answer(request):
            site.is_open.wait(PATIENCE)
            if site.is_down:
                request.reply("busy", "text/plain", 503)
            else:
                request.reply(results(*((key, key.upper()) for key in keys_of(request))))

        site = self.endpoint(answer)
        site.is_open, site.is_down = threading.Event(), False
        site.is_open.set()
        self.addCleanup(site.is_open.set)
        return site

    def publish(self, server, *names):
        server.publish("".join(f":e{i} {{ :{name} a :T }}" for i, name in enumerate(names)))

    def asked(self, site):
        return [key for request in site.asked for key in keys_of(request)]


class Polls(PlainTest):
    def test_a_poll_brings_the_difference_and_garbage_keeps_the_rows(self):
        site = self.endpoint(lambda request: request.reply(site.body))
        site.body = results(("a", "1"), ("b", "2"))
        local = self.local(site.url)
        table = Table(local, f"SELECT * {{ SERVICE <{site.url}> {{ ?s :v ?v }} }}")
        table.becomes(("a", "1"), ("b", "2"))
        commands, polls = local.metric("commands_total"), len(site.asked)
        wait_for(lambda: len(site.asked) > polls + 2)
        self.assertEqual(local.metric("commands_total"), commands)
        site.body = '{"results": ['
        table.fails(site.url, "bad JSON")
        self.assertGreater(self.endpoint_metric(local, "failures_total", site.url), 0)
        site.body = results(("b", "2"), ("c", "3"))
        table.becomes(("b", "2"), ("c", "3"))
        self.assertEqual((len(table.added), table.failures), (3, []))

    def test_a_rule_does_not_take_a_missing_answer_for_an_empty_one(self):
        for manner in ("[EVERY 1h]", "[LOOKUP]"):
            gate = threading.Event()
            site = self.endpoint(
                lambda r, gate=gate: gate.wait(PATIENCE) and r.reply(results(("a", "1")))
            )
            local = self.local(site.url)
            local.update("INSERT DATA { :a a :T . :b a :T }")
            call = f"SERVICE <{site.url}> {manner} {{ ?s :v ?v }}"
            rule = f"INSERT {{ ?s a :Lost }} WHERE {{ ?s a :T FILTER NOT EXISTS {{ {call} }} }}"
            local.put("rule", rule)
            self.assertEqual(local.select("SELECT ?s { ?s a :Lost }"), [])
            gate.set()
            wait_for(lambda local=local: local.select("SELECT ?s { ?s a :Lost }") == [("b",)])

    def test_a_statement_that_an_answer_takes_past_its_memory_is_removed(self):
        site = self.fixed(results(*((f"s{i}", "v") for i in range(5000))))
        local = self.local(site.url, options=["--query-memory", "100K"])
        table = Table(local, f"SELECT * {{ SERVICE <{site.url}> {{ ?s :v ?v }} }}")
        self.assertIn("passed its limit", table.client.receive()["error_description"])
        wait_for(lambda: self.endpoint_metric(local, "blocks", site.url) == 0)

    def test_rules_that_run_away_do_not_lose_the_answer(self):
        site = self.fixed(results(("a", "1")))
        local = self.local(site.url)
        call = f"SERVICE <{site.url}> [EVERY 1h] {{ ?s :v ?v }}"
        local.update("INSERT DATA { :c :n 0 }")
        where = f"{{ :c :n ?n {call} BIND(?n + 1 AS ?m) }}"
        local.put("rule", "DELETE { :c :n ?n } INSERT { :c :n ?m } WHERE " + where)
        wait_for(lambda: local.metric("rolled_back_total") == 1)
        self.assertEqual(local.select("SELECT ?n { :c :n ?n }"), [("0",)])
        again = PREFIXES + "INSERT DATA { :c :n 5 }"
        answer = local.request("POST", "/update", again, Content_Type="application/sparql-update")
        self.refused(answer, 422, "rolled back")


class Lookups(PlainTest):
    def test_events_wait_in_order_and_hold_up_no_other_statement(self):
        site = self.directory()
        local = self.local(site.url)
        table = Table(local, EACH.replace("<E>", f"<{site.url}>"))
        other, _ = local.subscribe("SELECT ?s { STREAM :in { ?s a :T } }")
        self.publish(local, "a")
        table.becomes(("a", "A"))
        site.is_open.clear()
        self.publish(local, "b", "a", "c", "b")
        seen = [rows(other.notification()["addedResults"])[0][0] for _ in range(5)]
        site.is_open.set()
        table.until(lambda: len(table.added) == 5)
        self.assertEqual([row[0] for row in table.added], seen)
        self.assertEqual(self.asked(site), ["a", "b", "c"])
        self.publish(local, "z")
        self.assertEqual(rows(other.notification()["addedResults"]), [("z",)])

    def test_events_outlast_an_outage_unless_it_is_silent(self):
        site = self.directory()
        site.is_down = True
        local = self.local(site.url)
        text = EACH.replace("<E>", f"<{site.url}>")
        table, silent = Table(local, text), Table(local, text.replace("SERVICE", "SERVICE SILENT"))
        self.publish(local, "a", "b")
        table.fails(site.url, "503")
        silent.becomes(("a",), ("b",))
        site.is_down = False
        table.becomes(("a", "A"), ("b", "B"))

    def test_the_cache_is_bounded_in_size_and_in_time(self):
        for manner, kept, again in [("1h CACHE 2", 2, ["a"]), ("100ms", 0, ["f", "a"])]:
            site = self.directory()
            local = self.local(site.url)
            table = Table(local, EACH.replace("<E>", f"<{site.url}>").replace("1h", manner))
            self.publish(local, *"abcdef")
            table.until(lambda table=table: len(table.added) == 6)
            wait_for(lambda local=local, kept=kept: local.metric("remote_keys") == kept)
            self.publish(local, "f", "a")
            table.until(lambda table=table: len(table.added) == 8)
            self.assertEqual(self.asked(site)[6:], again)

    def test_a_key_that_stays_in_use_is_asked_for_again(self):
        remote = self.remote(":a :v 1 .")
        local = self.local(remote.url)
        local.update("INSERT DATA { :a a :T . [] a :T }")
        call = f"SERVICE <{remote.endpoint}> [LOOKUP 50ms] {{ ?s :v ?v }}"
        table = Table(local, f"SELECT ?v {{ ?s a :T OPTIONAL {{ {call} }} }}")
        table.becomes(("1",), ())
        remote.update("INSERT DATA { :a :v 2 }")
        table.becomes(("1",), ("2",), ())
        self.assertEqual(table.removed, [])


class Runs(PlainTest):
    def test_ten_thousand_events_make_few_requests_and_keep_their_times(self):
        site = self.directory()
        done = self.run_standing(
            EACH, site.url, stream=events(*(f":s{i} a :T" for i in range(10000)))
        )
        self.assertTrue(self.reported(done) == [(f"s{i}", f"S{i}") for i in range(10000)])
        self.assertEqual(json.loads(done.stdout.splitlines()[7])["time"], stamp(7))
        self.assertLessEqual(len(site.asked), 100)

    def test_lookups_chain_and_feed_rules_and_windows(self):
        remote = self.remote(":a :in :x . :b :in :y . :x :v 1 . :y :v 2 .")
        text = """
            INSERT { STREAM :out { ?s :got ?v } } WHERE {
              STREAM :in { ?s a :T } SERVICE <E> [LOOKUP] { ?s :in ?p }
              SERVICE <E> [LOOKUP] { ?p :v ?v } } ;
            SELECT (SUM(?v) AS ?sum) { STREAM :out [RANGE 2s STEP 2s] { ?s :got ?v } }"""
        stream = events(":a a :T", ":b a :T", ":c a :T", ":b a :T")
        for more in ([], ["--lineage", "--provenance", self.folder / "p.trig"]):
            done = self.run_standing(text, remote.endpoint, *more, stream=stream)
            self.assertEqual(self.reported(done), [("3",), ("2",)])

    def test_a_computed_key_is_sent_and_an_unbound_one_is_an_error(self):
        site = self.directory()
        text = f"""SELECT ?v {{ STREAM :in {{ [] :id ?id }} BIND(IRI(CONCAT("{EX}", ?id)) AS ?s)
                   SERVICE <E> [LOOKUP] {{ ?s :v ?v }} }}"""
        stream = events('[] :id "a"', "[] :id 5", '[] :id "b"')
        done = self.run_standing(text, site.url, stream=stream, status=1)
        self.assertEqual(self.reported(done), [("A",), ("B",)])
        self.assertIn("unbound", done.stderr)

    def test_a_dead_endpoint_fails_the_run_by_name(self):
        dead = self.dead_url()
        for text in (EACH, EACH.replace("[LOOKUP 1h]", "")):
            done = self.run_standing(text, dead, stream=events(":a a :T"), status=1)
            self.assertRegex(done.stderr, rf"q.rq:4:\d+: .*SERVICE: .*{dead}")
            self.assertEqual(done.stdout, "")
            silent = text.replace("SERVICE", "SERVICE SILENT")
            done = self.run_standing(silent, dead, stream=events(":a a :T"))
            self.assertEqual(self.reported(done), [("a",)])

    def test_what_cannot_stand_is_refused_with_its_reason(self):
        dead = self.dead_url()
        for pattern, words in [
            ("SERVICE ?e { ?s :v ?v }", "nothing before it binds it"),
            ("SERVICE <E> [LOOKUP] { ?s :v ?v }", "needs a variable"),
            ("SERVICE <E> [OFTEN] { ?s :v ?v }", "EVERY or LOOKUP"),
            ("SERVICE <E> [EVERY 0s] { ?s :v ?v }", "longer than zero"),
            ("SERVICE <urn:x> { ?s :v ?v }", "no http"),
            ("STREAM :in [NOW] { ?s a :T SERVICE <E> { ?s :v ?v } }", "after the block"),
            (
                "STREAM :in [RANGE 1s STEP 1s] { ?s a :T } SERVICE <E> [LOOKUP] { ?s :v ?v }",
                "stepped",
            ),
        ]:
            self.assertIn(words, self.run_standing(f"ASK {{ {pattern} }}", dead, status=2).stderr)

    def test_a_live_run_follows_until_it_is_stopped(self):
        remote = self.remote(":a :v 1 .")
        query = self.data(f"SELECT ?v {{ SERVICE <{remote.endpoint}> {{ ?s :v ?v }} }}", "q.rq")
        command = [WEIR, "run", "--live", "--allow-remote", remote.url, "--query", query]
        process = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.addCleanup(process.terminate)
        self.assertIn('"1"', read_until(process.stdout.fileno(), b"\n"))
        remote.update("INSERT DATA { :a :v 2 }")
        self.assertIn('"2"', read_until(process.stdout.fileno(), b"\n"))

    def test_it_stands_inside_other_blocks(self):
        remote = self.remote(":a :v 1 . :b :v 2 .")
        data = self.data(":g { :a a :T } :h { :b a :T }", "graphs.trig")
        stream = events(":a a :T", ":b a :T")
        for manner in ("", "[LOOKUP]"):
            inside = f"?s a :T SERVICE <E> {manner} {{ ?s :v ?v }}"
            for pattern in (
                f"GRAPH ?g {{ {inside} }} FILTER(?g IN (:g, :h))",
                f"STREAM :in {{ {inside} }}",
                f"STREAM ?any {{ GRAPH ?e {{ {inside} }} }}",
                f"STREAM :in [RANGE 1s] {{ {inside} }}",
                f"STREAM :in {{ ?s a :T }} VALUES ?e {{ <E> }} SERVICE ?e {manner} {{ ?s :v ?v }}",
            ):
                text = f"SELECT ?v {{ {pattern} }}"
                done = self.run_standing(text, remote.endpoint, "--data", data, stream=stream)
                self.assertEqual(sorted(self.reported(done)), [("1",), ("2",)], pattern)
