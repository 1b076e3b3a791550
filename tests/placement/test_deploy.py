"""Deployments on real servers: results, sharing, outages, restarts and refusals."""

import json
from datetime import UTC, datetime

from tests.placement.support import EX, Event, PlacementTest, placed
from tests.server.support import added, url, wait_for
from tests.support import weir

NETWORK = """
[] a place:Link ; place:between :west , :hub . [] a place:Link ; place:between :east , :hub .
:Level place:regionKey :location ; place:attribute :location , :value1 ;
  place:source [ place:node :west ; place:rate 10 ; place:region 1 , 2 ] ,
               [ place:node :east ; place:rate 10 ; place:region 3 ] .
"""
HIGH = "SELECT ?l ?v { STREAM :Level { [] :location ?l ; :value1 ?v } FILTER(?v > 7) }"
SUMS = """# @name sums
SELECT (SUM(?v) AS ?sum) (AVG(?v) AS ?mean)
{ STREAM :Level [RANGE 10s STEP 5s] { GRAPH ?e { [] :value1 ?v } } }"""
FLOOD = """SMC Flood: {A=Level.agg[3s,avg] ; C=local}
[A.value1 > 6 | value1 = A.value1 ;; A.value1 < 3 && A.location == C.location]"""


def levels(first=0, count=120):
    return [
        Event(
            1 + 307 * n,
            "east" if n % 3 == 2 else "west",
            "Level",
            {"location": n % 3 + 1, "value1": (n // 4 + n % 3 * 3) % 10},
        )
        for n in range(first, first + count)
    ]


class Deployments(PlacementTest):
    def network(self, **options):
        self.start("west", "east", "hub", **options)
        self.catalogue(NETWORK)

    def test_a_condition_is_split_by_region(self):
        self.network()
        plan, rows = self.compare([self.query("flood.smc", FLOOD)], levels(), "--to", "hub")
        self.assertGreater(rows["Flood"].total(), 8)
        rules = "Flood.entrance, Flood.exit"
        expected = [("east", f"{rules} (2 of 2)"), ("hub", "Flood"), ("west", f"{rules} (1 of 2)")]
        self.assertEqual(placed(plan), expected)
        self.assert_nothing_deployed()

    def test_partial_aggregates_run_at_the_sources(self):
        self.network()
        plan, rows = self.compare([self.query("sums.rq", SUMS)], levels(), "--to", "hub")
        self.assertEqual(rows["sums"].total(), 10)
        self.assertEqual([part["node"] for part in plan["parts"]], ["west", "east", "hub"])
        self.assertAlmostEqual(plan["traffic"], 0.4)

    def test_links_trust_the_authority_that_their_node_is_given(self):
        self.tls = self.certify()
        self.network(
            options=["--tls-cert=weir.crt", "--tls-key=weir.key", "--remote-ca-file=weir.crt"]
        )
        plan = self.deploy("--ca-file=weir.crt", "--deliver-to=hub", self.query("high.rq", HIGH))
        followers = self.follow(plan)
        self.publish(levels())
        self.end(60000)
        self.assertTrue(self.collect(plan, followers))

    def test_data_and_parameters_travel_with_the_parts(self):
        self.network()
        self.write("limits.ttl", f"[] <{EX}at> 1 ; <{EX}limit> 2 . [] <{EX}at> 3 ; <{EX}limit> 8 .")
        text = """# @param margin integer = 0  How far over
        REGISTER CHANGES over AS SELECT ?l (COUNT(*) AS ?n)
        { STREAM :Level [RANGE 2s] { GRAPH ?e { [] :location ?l ; :value1 ?v } }
          [] :at ?l ; :limit ?limit FILTER(?v >= ?limit + $margin) } GROUP BY ?l"""
        self.write("over.rq", text.replace("REGISTER", f"PREFIX : <{EX}> REGISTER"))
        arguments = ["over.rq", "--set=margin=1", "--data=limits.ttl"]
        plan, rows = self.compare(arguments, levels(), "--to", "hub")
        self.assertGreater(rows["over"].total(), 10)
        self.assertIn(("hub", "over"), placed(plan))
        self.assert_nothing_deployed()

    def test_an_emitted_stream_is_delivered_under_its_own_name(self):
        self.network()
        self.catalogue(NETWORK + ":alarms place:deliverTo :hub .")
        rule = f"INSERT {{ STREAM :alarms {{ [] :at ?l }} }} WHERE {{ {HIGH} }}"
        plan = self.deploy(self.query("alarms.ru", rule))
        self.publish(levels())
        self.end(99_000)
        self.drain(plan)
        stream = self.nodes["hub"].get(url("/streams", stream=EX + "alarms")).json
        self.assertEqual(stream["events"], sum(e.values["value1"] > 7 for e in levels()))
        other = self.query("other.ru", rule.replace("7", "8"))
        self.assertIn("another deployment feeds", self.weir("deploy", other, status=2).stderr)

    def test_parts_are_shared_and_stay_while_any_deployment_uses_them(self):
        self.network()
        first = self.deploy(self.query("flood.smc", FLOOD), "--to", "hub")
        self.query("again.smc", "// the same, for another desk\n" + FLOOD)
        second = self.deploy("again.smc", "--to", "west")
        reused = [part["part"] for part in second["parts"] if part["reused"]]
        self.assertEqual(reused, [part["part"] for part in first["parts"][:2]])
        self.assertIn("1 of its 3 parts", self.weir("deploy", "--remove", "flood").stdout)
        followers = self.follow(second)
        self.publish(levels())
        self.end(99_000)
        expected = self.on_one_engine(["flood.smc"], levels(), 99_000)
        self.assert_same_rows(self.collect(second, followers), expected)
        self.weir("deploy", "--remove", "again")
        self.assert_nothing_deployed()

    def test_a_deployment_replaces_that_of_its_name(self):
        self.network()
        self.deploy(self.query("high.rq", HIGH), "--to", "hub")
        same = self.deploy("high.rq", "--to", "hub")
        self.assertTrue(all(part["running"] for part in same["parts"]))
        plan = self.deploy(self.query("high.rq", HIGH.replace("7", "8")), "--to", "east")
        running = {part for node in self.nodes for part in self.parts(node)}
        self.assertEqual(running, {part["part"] for part in plan["parts"]})
        self.assertEqual(list(self.status()), ["high"])

    def test_measured_rates_change_the_next_plan(self):
        self.start("west", "east")
        self.catalogue("""[] a place:Link ; place:between :west , :east .
            :A place:source [ place:node :west ; place:rate 100 ] .
            :B place:source [ place:node :east ; place:rate 1 ] .
            :q place:deliverTo place:Origin .""")
        text = "SELECT * { STREAM :A { [] :k ?k } STREAM :B [RANGE 1s] { GRAPH ?e { [] :k ?k } } }"
        plan = self.deploy(self.query("q.rq", text))
        self.assertIn(("west", "q"), placed(plan))
        events = [Event(100 * n, "east", "B", {"k": n}) for n in range(100)]
        self.publish([*events, Event(1, "west", "A", {"k": 0}), Event(5001, "west", "A", {"k": 1})])
        self.end(10_000)
        self.drain(plan)
        measured = self.status()["q"]
        self.assertEqual((measured["taken"], measured["sent"]), (102, 100))
        self.assertRegex(self.weir("status").stdout, r"east +relay of B +100 +10 +100 +10 +running")
        after = self.plan("q.rq")
        self.assertIn(("east", "q"), placed(after))
        self.assertAlmostEqual(after["traffic"], 0.2, places=3)

    def test_nothing_is_lost_or_repeated_when_nodes_are_killed(self):
        self.network(durable=True)
        files = [self.query("flood.smc", FLOOD), self.query("sums.rq", SUMS)]
        files.append(self.query("high.rq", HIGH))
        plan = self.deploy(*files, "--to", "hub")
        followers = self.follow(plan)
        self.publish(levels(0, 30))
        self.kill("hub")
        self.publish(levels(30, 30))
        self.nodes["west"].succeed("POST", "/checkpoint")
        wait_for(lambda: "holds" in self.weir("status", status=1).stdout)
        self.kill("west")
        self.restart("west")
        self.restart("hub")
        self.publish(levels(60, 30))
        for name in ("hub", "east"):
            self.nodes.pop(name).stop()
            self.restart(name)
        self.publish(levels(90, 30))
        self.kill("east")
        self.restart("east")
        self.end(99_000)
        for index, (part, name, _, first, before) in enumerate(followers):
            client = self.nodes["hub"].connect()
            wish = {"query": f"part-{part['part']}", "statement": name, "spuid": first["spuid"]}
            self.assertIn("resumed", client.ask({"subscribe": {**wish, "sequence": 0}}))
            followers[index] = part, name, client, first, before
        expected = self.on_one_engine(files, levels(), 99_000)
        self.assertEqual(len(expected), 3)
        self.assert_same_rows(self.collect(plan, followers), expected)

    def test_deploying_again_mends_a_node_that_has_forgotten_its_parts(self):
        self.network()
        self.deploy(self.query("high.rq", HIGH), "--to", "hub")
        self.kill("hub")
        self.restart("hub")
        self.publish(levels())
        self.assertIn("missing; deploy again", self.weir("status", status=1).stdout)
        plan = self.deploy("high.rq", "--to", "hub")
        self.end(99_000)
        self.drain(plan)
        reports = self.reports_of(plan["parts"][-1], "high")
        self.assertEqual(reports, sum(e.values["value1"] > 7 for e in levels()))

    def test_live_windows_close_while_a_source_is_silent(self):
        self.network(options=["--grace", "200ms"])
        text = SUMS.replace("RANGE 10s STEP 5s", "RANGE 500ms TUMBLING")
        (follower,) = self.follow(self.deploy(self.query("sums.rq", text), "--to", "hub"))
        self.nodes["west"].publish("[] :location 1 ; :value1 4 .", EX + "Level")
        report = follower[2].notification()
        self.assertEqual(added(report), [("4", "4.0")])
        self.assertLess(datetime.fromisoformat(report["window"]["close"]), datetime.now(UTC))

    def test_an_unreachable_node_leaves_nothing_deployed(self):
        self.network()
        self.kill("east")
        done = self.weir("deploy", self.query("high.rq", HIGH), "--to", "hub", status=1)
        self.assertIn(f"the node 'east' at {self.address('east')} cannot be reached", done.stderr)
        self.assertIn("nothing was deployed", done.stderr)
        self.assert_nothing_deployed()
        self.assertEqual(self.status(), {})

    def test_a_refusal_half_way_is_rolled_back(self):
        self.network()
        before = self.deploy(self.query("flood.smc", FLOOD), "--to", "east")
        listed = {node: self.parts(node) for node in ("east", "hub")}
        self.kill("west")
        self.options["west"] = self.options["west"][:2]
        self.restart("west")
        done = self.weir("deploy", "flood.smc", "--name", "second", "--to", "hub", status=1)
        self.assertIn("the node 'west'", done.stderr)
        self.assertIn("--allow-remote", done.stderr)

        def links(parts):
            return {
                name: [each["part"] for output in part["outputs"] for each in output["outlets"]]
                for name, part in parts.items()
            }

        for node, parts in listed.items():
            self.assertEqual(links(self.parts(node)), links(parts))
        self.assertEqual(len(self.status(status=1)["flood"]["parts"]), len(before["parts"]))

    def test_links_need_a_token_that_may_publish(self):
        admin, link = (
            weir("token", "--tokens", "tokens", "--rights", right, right, cwd=self.folder).stdout
            for right in ("admin", "publish")
        )
        self.network(options=["--tokens", "tokens"])
        for node in self.nodes.values():
            node.headers["Authorization"] = f"Bearer {admin.strip()}"
        arguments = [self.query("high.rq", HIGH), "--to", "hub"]
        self.assertIn("refuses", self.weir("deploy", *arguments, status=1).stderr)
        arguments += ["--token-file", self.write("admin", admin)]
        done = self.weir("deploy", *arguments, status=1)
        self.assertRegex(done.stderr, "cannot send to 'hub' .* answers 401")
        self.assert_nothing_deployed()
        self.write("credentials", f"{self.address('hub')} Bearer {link}")
        for name in ("west", "east"):
            self.kill(name)
            self.options[name] += ["--remote-credentials", "credentials"]
            self.restart(name)
        self.deploy(*arguments)

    def test_removal_needs_every_node_unless_it_is_forced(self):
        self.network()
        self.deploy(self.query("high.rq", HIGH), "--to", "hub")
        self.kill("east")
        self.assertIn("nothing was removed", self.weir("deploy", "--remove=high", status=1).stderr)
        self.assertEqual(len(self.parts("west")), 1)
        self.weir("deploy", "--remove=high", "--force")
        self.assert_nothing_deployed()
        self.assertIn("no deployment", self.weir("deploy", "--remove=high", status=2).stderr)

    def test_a_query_with_no_placement_touches_no_node(self):
        self.network()
        self.catalogue(NETWORK + "".join(f":{n} place:operator place:Filter ." for n in self.nodes))
        done = self.weir("deploy", self.query("sums.rq", SUMS), status=2)
        self.assertIn("no node can run 'sums'\n  west: the node lacks Aggregate", done.stderr)
        self.assert_nothing_deployed()
        self.assertFalse((self.folder / "catalogue.deployed.ttl").exists())

    def test_bad_requests_to_a_node_are_refused(self):
        self.start("hub")
        hub = self.nodes["hub"]
        inlet = {"clock": "part-a", "inlets": [{"stream": EX + "s"}]}
        for spec, message in [
            ([], "JSON object"),
            ({"sources": [{"stream": "no iri"}]}, "absolute IRIs"),
            ({**inlet, "clock": "live"}, "clock"),
            ({"outlets": [{"output": 3, "part": "b"}]}, "an outlet gives"),
            ({**inlet, "text": "SELEC"}, "part-a:1:1"),
        ]:
            self.refused(hub.request("PUT", "/parts/a", json.dumps(spec)), 400, message)
        self.assert_nothing_deployed()
        hub.succeed("PUT", "/parts/a", json.dumps(inlet))
        self.refused(hub.request("POST", "/parts/a?inlet=0", "text"), 400, "no link message")
        self.refused(
            hub.request("POST", "/parts/a?inlet=0", b"\1\0\0\0\0\0\0\0\5"), 400, "malformed"
        )
        self.refused(hub.request("POST", "/parts/a?inlet=1", b"\1\0\0\0\0"), 404, "inlet")
        self.refused(hub.request("DELETE", "/parts/b"), 404, "no part")
