"""A changed policy, or changed data that it reads, takes effect on what is running, and lasts."""

from contextlib import contextmanager

from tests.cli.support import EX, PREFIXES, event
from tests.policies.support import PolicyTest, deny, grant, policy, where
from tests.server.support import added, removed, rows
from tests.support import weir

BOTH = "SELECT ?v { { ?s :v ?v } UNION { STREAM :in [RANGE 1h] { ?s :v ?v } } }"
NO_SECRETS = deny(where(classAsSubject=":Secret"))


def change(client):
    note = client.notification()
    return sorted([f"+{v}" for (v,) in added(note)] + [f"-{v}" for (v,) in removed(note)])


class Changes(PolicyTest):
    def follow(self):
        self.owner.update("INSERT DATA { :a :v 1 . :b :v 2 }")
        client, first = self.ann.subscribe(BOTH, mode="changes")
        self.owner.publish(event(1, ":a :v 3 . :b :v 4"))
        return client, sorted(v for (v,) in added(first))

    def test_a_policy_removes_and_adds_rows_of_the_store_and_of_windows(self):
        self.start()
        client, first = self.follow()
        self.assertEqual((first, change(client)), (["1", "2"], ["+3", "+4"]))
        self.enact(grant("ppo:appliesToResource :a"))
        self.assertEqual(change(client), ["-2", "-4"])
        self.owner.publish(event(2, ":b :v 5"))
        self.enact(grant("ppo:appliesToResource :b"))
        self.assertEqual(change(client), ["+2", "+4", "+5", "-1", "-3"])
        self.owner.succeed("DELETE", "/policy")
        self.assertEqual(change(client), ["+1", "+3"])

    def test_a_class_hides_in_the_tick_that_brings_it(self):
        self.start()
        self.enact(grant(), NO_SECRETS)
        client, _ = self.follow()
        client.notification()
        self.owner.update("INSERT DATA { :b :v 6 . GRAPH :g { :b a :Secret } }")
        self.assertEqual(change(client), ["-2", "-4"])
        self.owner.update("DROP GRAPH :g")
        self.assertEqual(change(client), ["+2", "+4", "+6"])

    def test_a_class_that_a_view_derives_counts(self):
        self.start()
        self.enact(grant(), NO_SECRETS)
        self.owner.put(
            "types", "REGISTER VIEW :t AS CONSTRUCT { ?s a :Secret } WHERE { ?s a :Spy }"
        )
        client, _ = self.follow()
        client.notification()
        self.owner.update("INSERT DATA { :b :v 6 ; a :Spy }")
        self.assertEqual(change(client), ["-2", "-4"])

    def test_a_query_about_the_agent_follows_what_rules_write(self):
        self.start()
        self.enact(grant(who="{ ?agent :on :duty }"))
        self.owner.put(
            "shifts",
            """DELETE { ?old :on :duty } INSERT { ?new :on :duty }
            WHERE { STREAM :in { :shift :of ?new } OPTIONAL { ?old :on :duty } }""",
        )
        client, first = self.follow()
        self.assertEqual(first, [])
        self.owner.publish(event(2, ":shift :of :ann"))
        self.assertEqual(change(client) + change(client), ["+1", "+2", "+3", "+4"])
        self.owner.publish(event(3, ":shift :of :bob"))
        self.assertEqual(change(client) + change(client), ["-1", "-2", "-3", "-4"])

    def test_a_change_that_is_rolled_back_leaves_the_rights_as_they_were(self):
        self.start()
        self.enact(grant(who="{ FILTER NOT EXISTS { ?agent :is :barred } }"), NO_SECRETS)
        self.owner.put(
            "fuse", "DELETE { :f :n ?n } INSERT { :f :n ?m } WHERE { :f :n ?n BIND(?n + 1 AS ?m) }"
        )
        client, _ = self.follow()
        client.notification()
        for cause in [":ann :is :barred", ":b a :Secret"]:
            update = PREFIXES + f"INSERT DATA {{ {cause} . :f :n 0 }}"
            self.refused(
                self.owner.request(
                    "POST", "/update", update, Content_Type="application/sparql-update"
                ),
                422,
            )
        self.owner.publish(event(2, ":b :v 5"))
        self.assertEqual(change(client), ["+5"])
        self.owner.update("INSERT DATA { :b a :Secret }")
        self.assertEqual(change(client), ["-2", "-4", "-5"])

    def test_a_policy_stands_though_rules_run_away_on_it(self):
        self.start()
        self.owner.update("INSERT DATA { :f :n 0 }")
        self.enact(grant(access="acl:Read, acl:Write"), deny("ppo:appliesToResource :f"))
        self.ann.put(
            "fuse", "DELETE { :f :n ?n } INSERT { :f :n ?m } WHERE { :f :n ?n BIND(?n + 1 AS ?m) }"
        )
        client, _ = self.follow()
        client.notification()
        self.enact(grant(access="acl:Read, acl:Write"), deny("ppo:appliesToResource :b"))
        self.assertEqual(change(client), ["-2", "-4"])
        self.assertEqual(self.owner.select("SELECT ?n { :f :n ?n }"), [("0",)])

    def test_the_first_policy_ends_what_was_not_made_with_an_agents_rights(self):
        self.start()
        self.owner.put("all", BOTH)
        named = self.ann.connect()
        named.subscribe(query="all")
        anonymous, owner = self.stranger.subscribe(BOTH)[0], self.owner.subscribe(BOTH)[0]
        self.enact()
        self.owner.update("INSERT DATA { :a :v 1 }")
        for client in [named, anonymous]:
            self.assertEqual(client.receive()["status_code"], 410)
        self.assertEqual(change(owner), ["+1"])
        self.assertEqual(added(self.stranger.subscribe(BOTH)[1]), [])

    def test_the_last_report_of_a_stepped_window_is_withdrawn(self):
        self.start()
        self.enact(grant())
        self.ann.put("q", "SELECT ?v { STREAM :in [RANGE 10s STEP 10s] { ?s :v ?v } }")
        self.owner.publish(event(1, ":a :v 1") + event(11, ":a :v 2"))
        self.assertEqual(rows(self.ann.get("/queries/q/results").json), [("1",)])
        self.enact()
        self.assertEqual(rows(self.ann.get("/queries/q/results").json), [])


class Recovery(PolicyTest):
    @contextmanager
    def running(self, is_killed, *arguments):
        server = self.serve("--tokens", "tokens", "--db", "db", *arguments)
        self.meet(server)
        yield
        (server.kill if is_killed else server.stop)()

    def results(self):
        return sorted(v for (v,) in rows(self.ann.succeed("GET", "/queries/q/results").json))

    def test_the_policy_and_an_agents_windows_outlast_the_process(self):
        self.write("policy.ttl", policy(grant()))
        with self.running(True, "--policy", "policy.ttl"):
            self.ann.put("q", BOTH)
            client = self.ann.connect()
            spuid = client.subscribe(query="q")["spuid"]
            self.owner.update("INSERT DATA { :a :v 1 . :b :v 2 ; a :Secret }")
            self.enact(grant(), NO_SECRETS)
            self.owner.publish(event(1, ":a :v 3") + event(2, ":b :v 4"))
        for is_killed in [False, True]:  # from the log, and then from a checkpoint
            with self.running(is_killed):
                self.assertEqual(self.results(), ["1", "3"])
                self.assertEqual(self.bob.select("SELECT * { ?s ?p ?o }"), [])
                self.refused(self.bob.get("/metrics"), 403)
                wish = {"subscribe": {"spuid": spuid, "sequence": 0}}
                self.assertEqual(self.bob.connect().ask(wish)["status_code"], 410)
                self.assertIn("resumed", self.ann.connect().ask(wish))
        asking = [
            "query",
            "--db",
            "db",
            "--agent",
            EX + "ann",
            "-f",
            "csv",
            "-e",
            f"SELECT ?v {{ ?s <{EX}v> ?v }} ORDER BY ?v",
        ]
        self.assertEqual(weir(*asking, cwd=self.folder).stdout.split(), ["v", "1"])
        self.assertEqual(
            weir(*asking, "--policy", "policy.ttl", cwd=self.folder).stdout.split(), ["v", "1", "2"]
        )
        with self.running(False, "--policy", "policy.ttl"):
            self.assertEqual(self.results(), ["1", "2", "3", "4"])
            self.owner.succeed("DELETE", "/policy")
        with self.running(False):
            self.refused(self.owner.get("/policy"), 404)
