"""Answers are in the log: a restart has them with no network, and goes on from them."""

import signal

from tests.cli.support import PREFIXES, stamp
from tests.federation.standing import Table, events
from tests.federation.test_plain import EACH, PlainTest
from tests.server.support import IN, wait_for

SEEN = "SELECT ?v { [] :saw ?v }"


class Recovery(PlainTest):
    def test_a_restart_needs_no_network_and_fires_nothing_twice(self):
        for ending in (signal.SIGKILL, signal.SIGTERM):
            db = f"db{ending}"
            remote = self.remote(":a :v 1 . :b :v 2 .")
            local = self.local(remote.url, db=db)
            call = f"SERVICE <{remote.endpoint}> {{ ?s :v ?v }}"
            local.put("rule", f"INSERT {{ [] :saw ?v }} WHERE {{ {call} }}")
            local.put("view", f"REGISTER VIEW :g AS CONSTRUCT {{ ?s :v ?v }} WHERE {{ {call} }}")
            local.put("q", f"SELECT ?s (UUID() AS ?id) {{ {call} }}")
            table = Table(local, query="q")
            remote.update("DELETE DATA { :a :v 1 } ; INSERT DATA { :c :v 3 }")
            table.until(lambda table=table: sorted(row[0] for row in table.rows) == ["b", "c"])
            view = "SELECT ?s { GRAPH :g { ?s :v ?v } } ORDER BY ?s"
            wait_for(lambda local=local, view=view: local.select(view) == [("b",), ("c",)])
            wait_for(lambda local=local: ("3",) in local.select(SEEN))
            seen = sorted(local.select(SEEN))
            local.end(ending)

            alone = self.local(db=db)
            again = Table(alone, query="q")
            self.assertEqual(again.rows, table.rows)
            again.fails("--allow-remote")
            self.assertEqual(alone.select(view), [("b",), ("c",)])
            alone.kill()

            remote.update("DELETE DATA { :b :v 2 } ; INSERT DATA { :d :v 4 }")
            local = self.local(remote.url, db=db)
            wait_for(lambda local=local, view=view: local.select(view) == [("c",), ("d",)])
            wait_for(lambda local=local: ("4",) in local.select(SEEN))
            self.assertEqual(sorted(local.select(SEEN)), [*seen, ("4",)])

    def test_it_resumes_a_remote_stream_and_misses_no_event(self):
        remote = self.remote()
        local = self.local(remote.url, db="db")
        call = f"SERVICE <{remote.endpoint}> {{ STREAM :in {{ ?s :v ?v }} }}"
        local.put("rule", f"INSERT {{ [] :saw ?v }} WHERE {{ {call} }}")
        wait_for(lambda: remote.metric("subscriptions") == 1)
        remote.publish(":e { :a :v 0 }")
        wait_for(lambda: local.select(SEEN))
        for turn in range(3):
            remote.publish("".join(f":e{i} {{ :a :v {turn}{i} }}" for i in range(10, 60)))
            if turn == 1:
                local.succeed("POST", "/checkpoint")
            local.kill()
            remote.publish(f":e {{ :a :v {turn}99 }}")
            local = self.local(remote.url, db="db")
        wait_for(lambda: ("299",) in local.select(SEEN))
        expected = [f"{turn}{i}" for turn in range(3) for i in [*range(10, 60), 99]]
        self.assertEqual(sorted(row[0] for row in local.select(SEEN)), ["0", *expected])

    def test_events_that_wait_for_a_lookup_are_kept(self):
        for checkpoints in (False, True):
            site = self.directory()
            db = f"db{checkpoints}"
            local = self.local(site.url, db=db)
            rule = EACH.replace("SELECT ?s ?v", "INSERT { [] :saw ?v } WHERE")
            local.put("rule", rule.replace("<E>", f"<{site.url}>"))
            self.publish(local, "a")
            wait_for(lambda local=local: local.select(SEEN))
            site.is_down = True
            self.publish(local, "b", "a")
            if checkpoints:
                local.succeed("POST", "/checkpoint")
            local.kill()
            site.is_down = False
            local = self.local(site.url, db=db)
            wait_for(lambda local=local: sorted(local.select(SEEN)) == [("A",), ("A",), ("B",)])

    def test_a_refusal_stands_when_the_endpoint_is_allowed_later(self):
        site = self.directory()
        local = self.local(db="db")
        text = PREFIXES + EACH.replace("<E>", f"<{site.url}>")
        self.refused(local.request("PUT", "/queries/q", text), 403)
        local.kill()
        self.assertEqual(self.local(site.url, db="db").get("/queries").json["queries"], [])

    def test_a_statement_cannot_start_in_the_past(self):
        site = self.directory()
        local = self.local(site.url, options=["--archive", IN], db="db")
        text = PREFIXES + EACH.replace("<E>", f"<{site.url}>")
        self.refused(local.request("PUT", f"/queries/q?from={stamp(0)}", text), 400, "SERVICE")

    def test_a_run_keeps_its_answers_in_its_database(self):
        site = self.directory()
        rule = EACH.replace("SELECT ?s ?v", "INSERT { [] :saw ?v } WHERE")
        self.run_standing(rule, site.url, "--db", self.folder / "db", stream=events(":a a :T"))
        self.assertEqual(self.ask(SEEN), ["A"])
