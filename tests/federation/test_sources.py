"""SERVICE ALL: every source that the registry finds."""

from tests.cli.support import EX
from tests.federation.standing import StandingTest, Table
from tests.registry.support import Tap, entries, register
from tests.server.support import wait_for
from tests.support import ROOT

BUSES = ROOT / "examples/buses"
ALL = "SELECT ?source ?v { SERVICE ALL ?source { ?s :v ?v } }"


class Sources(StandingTest):
    def test_sources_are_followed_as_they_come_and_go(self):
        hub = self.start(db=None)
        joins = ["--registry", hub.url]
        first, other = self.remote(":a :v 1 .", *joins), self.remote(":a :w 1 .", *joins)
        second, barred = self.remote(":b :v 2 ."), self.fixed("")
        register(hub, {"endpoint": barred.url, "properties": [EX + "v"]})
        local = self.local(first.url, second.url, other.url, options=[*joins, "--no-announce"])
        table = Table(local, ALL)
        table.becomes((first.endpoint, "1"))
        register(hub, {"endpoint": second.endpoint, "properties": [EX + "v"]})
        both = sorted([(first.endpoint, "1"), (second.endpoint, "2")])
        table.becomes(*both)
        self.assertEqual(sorted(local.select(ALL)), both)
        self.assertEqual(
            local.select("SELECT * { VALUES ?s { :b } SERVICE ALL { ?s :v ?v } }"), [("b", "2")]
        )
        done = self.run_standing(ALL, second.url, *joins)
        self.assertEqual(self.reported(done), [(second.endpoint, "2")])
        first.stop()
        table.becomes((second.endpoint, "2"))
        table.recovers()
        self.assertEqual((other.metric("subscriptions"), barred.asked), (0, []))

        hub.kill()
        table.fails(hub.url)
        second.update("INSERT DATA { :c :v 3 }")
        table.becomes((second.endpoint, "2"), (second.endpoint, "3"))

    def test_a_source_that_is_down_fails_a_query_unless_it_is_silent(self):
        hub, dead = self.start(db=None), self.dead_url()
        source = self.remote(":a :v 1 .", "--registry", hub.url)
        register(hub, {"endpoint": dead, "properties": [EX + "v"]})
        wait_for(lambda: len(entries(hub)) == 2)
        options = ["--allow-remote", dead, "--registry", hub.url]
        self.assert_fails(self.run_query(ALL, source.url, *options), 1, dead)
        silent = ALL.replace("ALL", "SILENT ALL")
        self.assertEqual(self.rows(silent, source.url, *options), [(source.endpoint, "1")])
        done = self.run_standing(silent, source.url, *options)
        self.assertEqual(self.reported(done), [(source.endpoint, "1")])
        nested = f"SELECT ?v {{ ?source :v ?x {{ {silent.replace('?source ?v', '?v')} }} }}"
        options += ["--data", self.data(":other :v 0 .")]
        self.assertEqual(self.rows(nested, source.url, *options), [("1",)])
        self.assertEqual(self.reported(self.run_standing(nested, source.url, *options)), [("1",)])
        self.assert_fails(self.run_query(ALL, source.url), 2, "--registry")


class DelayedBusesNearMe(StandingTest):
    def test_the_answers_are_right_again_after_the_operator_was_killed(self):
        hub = self.start(db=None)
        tap = Tap(self, hub)
        options = ["--data", BUSES / "stops.ttl", "--registry", tap.url]
        operator = self.start(*options, db="operator")
        phone = self.local(operator.url, options=["--registry", hub.url, "--no-announce"])
        phone.succeed("PUT", "/queries/delayed", (BUSES / "delayed.rq").read_text())
        table = Table(phone, query="delayed")
        source = operator.url + "/sparql"

        def arrives(bus, stop, minutes):
            operator.publish(f":{bus} :nextStop :{stop} ; :delay {minutes} .", EX + "arrivals")

        def move(x, y):
            phone.publish(f":me :x {x} ; :y {y} .", EX + "location")

        move(100, 0)
        arrives("bus0", "harbour", 0)
        wait_for(lambda: operator.metric("subscriptions") == 1)
        arrives("bus1", "library", 7)
        arrives("bus2", "hospital", 12)
        arrives("bus3", "harbour", 2)
        table.becomes(("library", "bus1", "7", source))
        move(1900, 1400)
        table.becomes(("hospital", "bus2", "12", source))

        operator.kill()
        table.fails(source)
        tap.cut_lease_short()
        table.becomes()
        operator = self.start(*options, "--port", operator.port, db="operator")
        wait_for(lambda: operator.metric("subscriptions") == 1)
        arrives("bus2", "hospital", 1)
        arrives("bus4", "hospital", 6)
        table.becomes(("hospital", "bus4", "6", source))
        self.assertEqual(table.failures, [])
        self.assertNotIn(EX + "location", str(entries(hub)))

    def test_the_manual_quotes_the_query_as_it_is(self):
        page = (ROOT / "docs/federation.md").read_text()
        self.assertIn((BUSES / "delayed.rq").read_text(), page)
