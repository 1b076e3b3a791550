"""What each route gives to an agent that a policy restricts."""

import re
import signal

from tests.cli.support import EACH, EX, PREFIXES, event, stamp
from tests.policies.support import ON_IN, PolicyTest, deny, grant, policy, where
from tests.server.support import IN, added, rows, url, wait_for
from tests.support import ROOT, weir

NO_PAY = deny(where(hasProperty=":pay"))
TRIG = {"Content_Type": "application/trig"}
UPDATE = {"Content_Type": "application/sparql-update"}
TWO_STEPS = """x = data(%s);
top = aggregate(x, compute => {m => max(v)}, window => (NOW-1h..NOW]);
high = select(top, conditions => {m => [1..100]}); show(high, 'data');"""


class Reading(PolicyTest):
    def test_no_answer_holds_a_hidden_term(self):
        self.start(
            "--base", EX, "--db", "db", "--archive", IN, "--archive", EX + "hush", "--lineage"
        )
        self.owner.update('INSERT DATA { :a :v 1 ; :pay "hush" . GRAPH :hush { :a a :hush } }')
        self.owner.put("hush", "SELECT * { ?s :pay ?o }")
        self.owner.put("all", "SELECT * { STREAM ?any [ALL] { ?s ?p ?o } }")
        self.owner.publish(event(1, ':a :v 2 ; :pay "hush"') + event(2, ':hush :pay "hush"'))
        self.owner.publish(event(3, ":a :v :hush"), EX + "hush")
        self.enact(grant("ppo:appliesToNamedGraph weir:defaultGraph ; " + ON_IN), NO_PAY)
        everything = (
            "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } UNION { GRAPH ?g {} } }"
        )
        paths = {
            url("/sparql", query=everything): 200,
            url("/query", query=f"DESCRIBE <{EX}a>"): 200,
            url("/sparql", query="SELECT * { STREAM ?any [ALL] { ?s ?p ?o } }"): 200,
            "/sparql": 200,
            "/store?format=nquads": 200,
            "/store?default": 200,
            "/a": 200,
            "/.well-known/void": 200,
            "/streams": 200,
            "/streams?format=turtle": 200,
            "/queries": 200,
            "/queries?format=turtle": 200,
            "/queries/all/results": 404,
            "/queries/all/results?format=html": 404,
            "/archive": 200,
            url("/archive", stream=IN): 200,
            "/provenance": 403,
            url("/provenance", query="SELECT * { ?s ?p ?o }"): 403,
            "/metrics": 403,
        }
        for path, status in paths.items():
            with self.subTest(path=path):
                self.assertIn("hush", self.owner.succeed("GET", path).text)
                answer = self.ann.get(path)
                self.assertEqual(answer.status, status, answer.text)
                self.assertNotIn("hush", answer.text)
        hidden = EX + "hush"
        for path in [
            "/hush",
            "/queries/hush",
            "/queries/hush/plan",
            url("/store", graph=hidden),
            url("/streams", stream=hidden),
            url("/archive", stream=hidden),
        ]:
            with self.subTest(path=path):
                self.owner.succeed("GET", path)
                self.refused(self.ann.get(path), 404)
        self.assertEqual(self.ann.select("SELECT ?o { :a ?p ?o }"), [("1",)])
        self.assertEqual(self.ann.select("SELECT ?o { STREAM :in [ALL] { ?s ?p ?o } }"), [("2",)])
        void = self.ann.get("/.well-known/void?format=ntriples").text
        self.assertRegex(void, r'#store> <[^>]*void#triples> "1"')
        members = self.ann.get(url("/archive", stream=IN, format="nquads")).text
        self.assertEqual(members.count("tree#member"), 1)
        self.assertEqual([s["events"] for s in self.ann.get("/streams").json["streams"]], [0])
        self.assertEqual(self.stranger.select("SELECT * { ?s ?p ?o }"), [])

    def test_a_route_is_closed_unless_it_is_known_to_be_policed(self):
        self.start()
        self.enact(grant(access="acl:Read, acl:Write"))
        policed = re.compile(
            r"/(console/.*|check|health|subscribe|publish|streams|sparql|query|update|store.*|queries.*|provenance.*|registry/.*|archive|\.well-known/void)?"
        )
        table = re.findall(r'\{"(/[^"]*)", "([A-Z, ]+)"', (ROOT / "server/routes.c").read_text())
        closed = [
            (method, path.replace("*", "x"))
            for path, methods in table
            for method in methods.split(", ")
            if not policed.fullmatch(path)
            and path != "/*"
            and (method, path[:7]) != ("GET", "/clocks")
        ]
        self.assertLessEqual(
            {("GET", "/metrics"), ("PUT", "/policy"), ("POST", "/clocks/x")}, set(closed)
        )
        for method, path in closed:
            with self.subTest(method=method, path=path):
                self.refused(self.ann.request(method, path), 403, "names no agent")

    def test_provenance_is_granted_by_name_and_whole(self):
        self.start()
        account = (PREFIXES + ":a a prov:Entity .").encode()
        for preferences, status in [
            ([grant(access="acl:Read, acl:Write")], 403),
            ([grant("weir:appliesToStream weir:provenance"), NO_PAY], 403),
            ([grant("weir:appliesToStream weir:provenance")], 200),
        ]:
            self.enact(*preferences)
            self.assertEqual(self.ann.get("/provenance").status, status)
            self.refused(self.ann.request("POST", "/provenance", account, **TRIG), 403)
        self.enact(grant("weir:appliesToStream weir:provenance", access="acl:Append"))
        self.ann.succeed("POST", "/provenance", account, **TRIG)
        self.refused(self.ann.get(url("/provenance/why", iri=EX + "a")), 403)

    def test_a_stream_is_sent_to_each_agent_as_it_may_read_it(self):
        self.start()
        self.enact(grant(ON_IN, "acl:AuthenticatedAgent"), NO_PAY)
        sockets = {
            name: getattr(self, name).connect() for name in ["ann", "bob", "owner", "stranger"]
        }
        spuids = {name: socket.subscribe(stream=IN)["spuid"] for name, socket in sockets.items()}
        self.owner.publish(":e1 { :a :pay 1 } :e2 { :a :v 2 ; :pay 3 }")

        def objects(name):
            return sorted(row[2] for row in added(sockets[name].notification()))

        self.assertEqual(objects("ann"), ["2"])
        for name in ["bob", "owner"]:
            self.assertEqual([objects(name), objects(name)], [["1"], ["2", "3"]])
        self.assertIn("unsubscribed", sockets["bob"].ask({"unsubscribe": {"spuid": spuids["bob"]}}))
        self.enact(grant(ON_IN, "foaf:Agent"))
        self.owner.publish(":e3 { :a :pay 4 }")
        self.assertEqual([objects(name) for name in ["ann", "owner", "stranger"]], [["4"]] * 3)

    def test_nobody_resumes_what_was_made_for_another(self):
        self.start()
        self.enact(grant(who=":bob"))
        for other in [self.bob, self.owner]:
            wish = {"spuid": other.subscribe(EACH)[1]["spuid"], "sequence": 0}
            self.assertEqual(self.ann.connect().ask({"subscribe": wish})["status_code"], 410)
            self.assertIn("resumed", other.connect().ask({"subscribe": wish}))

    def test_a_subscription_from_the_past_reads_the_archive_as_the_agent(self):
        self.start("--db", "db", "--archive", IN)
        self.owner.update("INSERT DATA { :b a :Secret }")
        self.owner.publish(event(1, ":a :v 1") + event(2, ":b :v 2"))
        self.enact(grant(), deny(where(classAsSubject=":Secret")))
        query = "SELECT ?v { STREAM :in [RANGE 1h] { ?s :v ?v } }"
        client, _ = self.ann.subscribe(query, **{"from": stamp(0)})
        self.assertEqual(added(client.notification()), [("1",)])
        self.owner.publish(event(3, ":b :v 3") + event(4, ":a :v 4"))
        self.assertEqual(added(client.notification()), [("4",)])

    def test_named_queries_belong_to_their_agent(self):
        self.start()
        self.owner.update("INSERT DATA { :a :v 1 ; :pay 2 }")
        self.enact(grant(who="foaf:Agent"), NO_PAY)
        text = PREFIXES + "SELECT ?o { ?s ?p ?o } ORDER BY ?o"
        self.ann.succeed("PUT", "/queries/mine", text)
        self.owner.succeed("PUT", "/queries/open?agent=weir:anonymous", text)
        self.assertEqual(rows(self.ann.get("/queries/mine/results").json), [("1",)])
        self.assertEqual(rows(self.stranger.get("/queries/open/results").json), [("1",), ("2",)])
        self.assertEqual([q["name"] for q in self.ann.get("/queries").json["queries"]], ["mine"])
        self.assertEqual(self.owner.get("/queries/mine?format=json").json["agent"], EX + "ann")
        self.assertEqual(
            self.bob.connect().ask({"subscribe": {"query": "mine"}})["status_code"], 404
        )
        self.refused(self.bob.request("PUT", "/queries/mine", text), 403, "taken")
        self.refused(self.bob.request("DELETE", "/queries/mine"), 404)
        self.refused(self.ann.request("PUT", url("/queries/x", agent=EX + "bob"), text), 403)
        self.refused(self.owner.request("PUT", "/queries/x?agent=bob", text), 400, "whole IRI")
        client = self.ann.connect()
        client.subscribe(query="mine")
        self.owner.succeed("PUT", "/queries/mine", text)
        self.assertIn("other rights", client.receive()["error_description"])

    def test_a_token_that_changes_hands_loses_its_subscriptions(self):
        self.start()
        self.enact(grant())
        client, _ = self.ann.subscribe(EACH)
        tokens = self.folder / "tokens"
        tokens.write_text(tokens.read_text().replace(f"<{EX}ann>", f"<{EX}cy> # was Ann's"))
        self.stranger.process.send_signal(signal.SIGHUP)
        self.assertIn("another agent", client.receive()["error_description"])


class Writing(PolicyTest):
    def stored(self):
        return self.owner.select(
            "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } } ORDER BY ?o"
        )

    def forbidden(self, update, text=""):
        before = self.stored()
        self.refused(self.ann.request("POST", "/update", PREFIXES + update, **UPDATE), 403, text)
        self.assertEqual(self.stored(), before)

    def test_an_update_reads_what_is_visible_and_is_allowed_whole_or_not_at_all(self):
        self.start()
        self.owner.update("INSERT DATA { :a :v 1 ; :pay 2 }")
        self.enact(
            grant(access="acl:Read, acl:Write"),
            deny(where(hasProperty=":pay"), access="acl:Read, acl:Write"),
        )
        self.forbidden(
            "INSERT DATA { :b :v 3 } ; INSERT DATA { :b :pay 4 }", f"insert <{EX}b> <{EX}pay>"
        )
        self.forbidden("DELETE DATA { :a :pay 2 }", "delete")
        self.forbidden("DELETE DATA { :a :pay 99 }", "delete")
        self.ann.update("INSERT { ?s :copy ?o } WHERE { ?s ?p ?o }")
        self.assertEqual(self.owner.select("SELECT ?o { ?s :copy ?o }"), [("1",)])
        self.ann.update("CLEAR ALL")
        self.assertEqual(self.stored(), [("a", "pay", "2")])

    def test_append_does_not_delete(self):
        self.start()
        self.enact(grant(access="acl:Read, acl:Append"))
        self.ann.update("INSERT DATA { :a :v 1 }")
        self.forbidden("DELETE WHERE { ?s ?p ?o }")
        self.refused(self.ann.request("DELETE", "/store?default"), 403)

    def test_a_writer_cannot_take_over_a_resource_by_typing_it(self):
        self.start()
        self.owner.update("INSERT DATA { :boss :pay 9 }")
        self.enact(grant(where(classAsSubject=":Note"), access="acl:Read, acl:Write"))
        self.ann.update("INSERT DATA { :new a :Note ; :v 1 }")
        self.forbidden("INSERT DATA { :boss a :Note }")
        self.assertEqual(self.ann.select("SELECT DISTINCT ?s { ?s ?p ?o }"), [("new",)])

    def test_the_graph_store(self):
        self.start()
        self.owner.update("INSERT DATA { GRAPH :g { :a :v 1 ; :pay 2 } GRAPH :h { :a :v 5 } }")
        self.enact(grant("ppo:appliesToNamedGraph :g", access="acl:Read, acl:Write"), NO_PAY)
        body = PREFIXES + ":a :v 3 ."
        self.ann.succeed("PUT", url("/store", graph=EX + "g"), body, **TRIG)
        self.refused(self.ann.request("PUT", url("/store", graph=EX + "h"), body, **TRIG), 403)
        self.refused(self.ann.request("DELETE", url("/store", graph=EX + "h")), 404)
        self.assertEqual([row[2] for row in self.stored()], ["2", "3", "5"])

    def test_publishing(self):
        self.start()
        self.enact(grant(f"{ON_IN} ; {where(hasProperty=':v')}", access="acl:Append"))
        self.assertEqual(self.ann.publish(event(1, ":a :v 1"))["events"], 1)
        body = PREFIXES + event(2, ":a :v 2") + event(3, ":a :pay 3")
        self.refused(self.ann.request("POST", url("/streams", stream=IN), body, **TRIG), 403, "pay")
        other = url("/streams", stream=EX + "other")
        self.refused(self.ann.request("POST", other, body, **TRIG), 403, "publish on")
        self.assertEqual(self.bob.publisher().ask(body)["status_code"], 403)
        self.assertEqual([s["events"] for s in self.owner.get("/streams").json["streams"]], [1])

    def test_a_rule_has_its_agents_rights(self):
        self.start()
        out = "weir:appliesToStream :out ; ppo:appliesToNamedGraph :mine"
        self.enact(grant(ON_IN), NO_PAY, grant(out, access="acl:Write"))
        self.ann.put(
            "copy",
            """
            INSERT { GRAPH :mine { ?s ?p ?o } STREAM :out { ?s ?p ?o } }
            WHERE { STREAM :in { ?s ?p ?o } } ;
            INSERT { GRAPH :mine { ?s :half ?o } ?s :spill ?o } WHERE { STREAM :in { ?s :v ?o } } ;
            INSERT { STREAM :alarms { ?s :v ?o } } WHERE { STREAM :in { ?s :v ?o } }""",
        )
        client, _ = self.owner.subscribe(
            "SELECT ?to ?o { STREAM ?to { ?s ?p ?o } FILTER(?to != :in) }"
        )
        for n in ["1", "3"]:
            self.owner.publish(f":e {{ :a :v {n} ; :pay 2 }}")
            self.assertEqual(added(client.notification()), [("out", n)])
        self.assertEqual(self.stored(), [("a", "v", "1", "mine"), ("a", "v", "3", "mine")])
        wait_for(lambda: self.owner.log().count("the policy forbids") == 2)
        setup = PREFIXES + "INSERT DATA { :a :v 7 } ; SELECT * { ?s ?p ?o }"
        self.refused(self.ann.request("PUT", "/queries/setup", setup), 403, "insert")

    def test_the_rules_that_a_small_language_starts_have_the_agents_rights(self):
        self.start("--base", EX)
        self.enact(grant())
        self.owner.succeed(
            "PUT", "/queries/theirs", "SMC Hush: {A=Pay} [A.v > 9 | v = A.v ;; false]"
        )
        self.ann.succeed(
            "PUT", "/queries/mine", "SMC Flood: {A=Depth} [A.v > 9 | v = A.v ;; false]"
        )
        agents = {q["name"]: q.get("agent") for q in self.owner.get("/queries").json["queries"]}
        ann = EX + "ann"
        self.assertEqual(agents, {"theirs": None, "smc.Hush": None, "mine": ann, "smc.Flood": ann})

    def test_what_passes_between_operators_is_for_their_text_alone(self):
        self.start("--base", EX, "--retain", "keep")
        self.enact(grant(who="foaf:Agent"), deny("weir:appliesToStream :Pay", "foaf:Agent"))
        every = "SELECT DISTINCT ?s { STREAM ?s [RANGE 1h] { [] ?p ?o } }"
        for name, client in [("owner", self.owner), ("ann", self.ann), ("bob", self.bob)]:
            client.put(f"{name}.all", every)
        self.owner.succeed("PUT", "/queries/pay", TWO_STEPS % "Pay")
        self.ann.succeed("PUT", "/queries/depth", TWO_STEPS % "Depth")
        follower = self.ann.connect()
        follower.subscribe(query="depth")
        self.owner.publish("[] :v 7 .", EX + "Depth")
        self.assertEqual(added(follower.notification())[0][0], "7")
        self.assertEqual(self.owner.select("SELECT ?m { GRAPH ?g { ?t :m ?m } }"), [])
        self.owner.publish("[] :v 99 .", EX + "Pay")
        for name, client in [("ann", self.ann), ("bob", self.bob)]:
            self.assertEqual(rows(client.get(f"/queries/{name}.all/results").json), [("Depth",)])
        self.assertNotIn("flow:@", self.owner.get("/queries/owner.all/results").text)
        self.assertNotIn("flow:", self.bob.get("/streams").text)
        (own,) = [s["stream"] for s in self.ann.get("/streams").json["streams"] if s["emitted"]]
        self.refused(self.ann.request("POST", url("/streams", stream=own), "[] <p> 1 ."), 403)
        self.refused(self.ann.request("POST", "/subscribe", TWO_STEPS % "Depth"), 403, "PUT it")

    def test_small_texts_of_others_are_neither_named_nor_followed(self):
        self.start("--base", EX)
        self.enact(grant())
        component = "SMC Hush: {A=Pay} [A.v > %d | v = A.v ;; false]"
        self.owner.succeed("PUT", "/queries/merger", component % 9)
        for answer in [
            self.ann.request("PUT", "/queries/mine", component % 8),
            self.ann.request("DELETE", "/queries/smc.Hush"),
        ]:
            self.refused(answer, 409, "another's text")
            self.assertNotIn("merger", answer.text)
        self.ann.succeed("PUT", "/queries/site", "x = data(Depth, attributes => v);")
        self.refused(self.owner.request("PUT", "/queries/table", "show(x, 'data');"), 400, "'x'")
        self.ann.succeed("PUT", "/queries/table", "show(x, 'data');")

    def test_a_view_follows_its_agents_rights(self):
        self.start()
        self.owner.update("INSERT DATA { :a :v 1 ; :pay 2 }")
        view = "REGISTER VIEW :mine AS CONSTRUCT { ?s :has ?o } WHERE { ?s ?p ?o }"
        may_write = grant("ppo:appliesToNamedGraph :mine", access="acl:Write")
        self.enact(grant())
        self.refused(self.ann.request("PUT", "/queries/view", PREFIXES + view), 403, "acl:Write")
        self.enact(grant(), may_write)
        self.ann.put("view", view)
        for preferences, derived in [
            ([grant(), may_write], ["1", "2"]),
            ([grant(), may_write, NO_PAY], ["1"]),
            ([grant()], []),
            ([grant(), may_write], ["1", "2"]),
        ]:
            self.enact(*preferences)
            found = self.owner.select("SELECT ?o { GRAPH :mine { ?s :has ?o } } ORDER BY ?o")
            self.assertEqual([o for (o,) in found], derived)
        self.ann.succeed("DELETE", "/queries/view")
        self.assertEqual(len(self.stored()), 2)


class Loading(PolicyTest):
    def test_the_route(self):
        self.start()
        self.refused(self.owner.get("/policy"), 404)
        self.refused(self.ann.request("PUT", "/policy", policy(grant()), **TRIG), 403, "names one")
        self.owner.update("INSERT DATA { :a :v 1 }")
        self.assertEqual([self.enact().status, self.enact(grant()).status], [201, 204])
        answer = self.owner.request(
            "PUT", "/policy", policy(grant(who=":bob"), grant("ppo:appliesToDataset :d")), **TRIG
        )
        self.refused(answer, 400, "does not enforce ppo:appliesToDataset")
        self.assertEqual(answer.json["line"], 10)
        self.assertEqual(self.owner.get("/policy").text, policy(grant()))
        self.assertEqual(
            [len(c.select("SELECT * { ?s ?p ?o }")) for c in (self.ann, self.bob)], [1, 0]
        )
        self.owner.succeed("DELETE", "/policy")
        self.assertEqual(self.stranger.select("SELECT ?o { ?s ?p ?o }"), [("1",)])
        self.stranger.succeed("GET", "/metrics")

    def test_it_needs_tokens(self):
        self.refused(self.serve().request("PUT", "/policy", policy(), **TRIG), 409, "--tokens")
        self.write("policy.ttl", policy())
        done = weir("serve", "--port=0", "--policy", "policy.ttl", cwd=self.folder)
        self.assertEqual((done.returncode, "needs --tokens" in done.stderr), (2, True))
