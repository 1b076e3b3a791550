"""A registry's routes, as a provider or a seeker with curl would use them."""

import json
import random

from tests.cli.support import EX, PREFIXES
from tests.registry.support import RegistryTest, entries, entry, names, register, terms
from tests.server.support import rows, url, wait_for
from tests.support import weir

VOID = "PREFIX void: <http://rdfs.org/ns/void#> "
JSON = "application/json"


class Owning(RegistryTest):
    def test_only_the_owner_updates_renews_and_removes(self):
        registry = self.serve()
        mine = register(registry, entry("bus", "Bus"))
        other = register(registry, entry("tram", "Tram"))
        path = "/registry/entries/" + mine["id"]
        changed = json.dumps(entry("bus", "Bus", "delay"))
        for key in ({}, {"Registry_Key": other["key"]}, {"Registry_Key": mine["id"]}):
            for method, body in (("PUT", changed), ("POST", None), ("DELETE", None)):
                self.refused(registry.request(method, path, body, **key), 403, "whoever registered")
        self.assertEqual(terms([registry.get(path).json]), {"Bus"})
        self.assertNotIn(mine["key"], registry.get("/registry/entries").text)

        key = {"Registry_Key": mine["key"]}
        self.assertEqual(registry.request("PUT", path, changed, **key).status, 200)
        self.assertEqual(names(registry, property=EX + "delay"), ["bus"])
        self.assertEqual(registry.succeed("POST", path + "?lease=1h", **key).json["lease"], 3600)
        for _ in range(2):
            self.assertEqual(registry.request("DELETE", path, **key).status, 204)
        self.assertEqual(names(registry), ["tram"])
        self.refused(registry.request("POST", path, **key), 404, "lapsed")
        self.assertEqual(registry.request("PUT", path, changed, **key).status, 201)

    def test_entries_survive_a_kill_and_a_backup_but_not_their_leases(self):
        registry = self.serve("--db", "db")
        kept = register(registry, entry("kept", "Bus"), lease="1h")
        removed = register(registry, entry("removed"), lease="1h")
        registry.succeed(
            "DELETE", f"/registry/entries/{removed['id']}", Registry_Key=removed["key"]
        )
        register(registry, entry("lapsed"), lease="1s")
        wait_for(lambda: names(registry) == ["kept"])
        registry.kill()
        for arguments in (("backup", "--db", "db", "copy"), ("restore", "--db", "new", "copy")):
            done = weir(*arguments, cwd=self.folder)
            self.assertEqual(done.returncode, 0, done.stderr)
        registry = self.serve("--db", "new")
        wait_for(lambda: names(registry) == ["kept"])
        self.assertEqual(terms(entries(registry)), {"Bus"})
        path = "/registry/entries/" + kept["id"]
        self.assertEqual(
            registry.succeed("POST", path, Registry_Key=kept["key"]).json["lease"], 3600
        )

    def test_a_policy_guards_the_data_and_not_the_entries(self):
        policy = """PREFIX ppo: <http://vocab.deri.ie/ppo#>
            [] a ppo:PrivacyPreference ; ppo:appliesToNamedGraph <urn:x:open> ;
               ppo:hasAccess <http://www.w3.org/ns/auth/acl#Read> ;
               ppo:hasAccessSpace [ ppo:hasAccessAgent <http://xmlns.com/foaf/0.1/Agent> ] ."""
        weir("token", "--tokens", "t", "unused", cwd=self.folder)
        registry = self.serve(
            *("--tokens", "t", "--anonymous", "read,publish"),
            *("--policy", self.write("policy.ttl", policy)),
        )
        register(registry, entry("bus", "Bus"))
        query = url("/registry/sparql", query=PREFIXES + "ASK { GRAPH ?g { ?b a :Bus } }")
        self.assertTrue(registry.get(query).json["boolean"])

    def test_rights(self):
        tokens = {
            right: weir("token", "--tokens", "t", "--rights", right, right, cwd=self.folder).stdout
            for right in ("read", "publish")
        }
        registry = self.serve("--tokens", "t")
        reader = {"Authorization": "Bearer " + tokens["read"].strip()}
        body = json.dumps(entry("bus"))
        self.refused(registry.get("/registry/entries"), 401)
        self.refused(registry.request("POST", "/registry/entries", body, **reader), 403)
        self.write("secrets", f"{registry.url} Bearer {tokens['publish']}")
        self.serve("--registry", registry.url, "--remote-credentials", "secrets")
        registry.headers = reader
        wait_for(lambda: entries(registry))


class Content(RegistryTest):
    def post(self, registry, body, kind="text/turtle", **parameters):
        path = url("/registry/entries", **parameters)
        return registry.request("POST", path, body, Content_Type=kind)

    def test_a_servers_own_void_description_is_a_shape(self):
        source = self.serve("--data", self.data(":b1 a :Bus ; :line 7 ."))
        description = source.get("/.well-known/void", Accept="text/turtle").text
        registry = self.serve()
        saved = "\ufeff" + description.replace("\n", "\r\n")
        self.assertEqual(self.post(registry, saved).status, 201)
        self.assertEqual(terms(entries(registry)), {"Bus", "line"})
        self.assertEqual(entries(registry)[0]["endpoint"], source.url + "/sparql")

    def test_instance_data_and_nonsense_are_refused(self):
        registry = self.serve()
        start = VOID + PREFIXES + "[] void:sparqlEndpoint <http://bus.example.org/sparql> . "
        good = entry("bus")
        for body, kind, complaint in [
            (start + ":place1 a :Place .", "text/turtle", f"an instance of <{EX}Place>"),
            (start + ':place1 :noise "-1" .', "text/turtle", f"a value of <{EX}noise>"),
            (start + "[] void:exampleResource :ann .", "text/turtle", "shapes, not data"),
            (start + '[] void:class "Ann" .', "text/turtle", "must be an IRI"),
            (start + "[] void:sparqlEndpoint :second .", "text/turtle", "one endpoint"),
            (start + ":a :b", "text/turtle", ""),
            (VOID + "[] void:class <urn:x:C> .", "text/turtle", "no endpoint"),
            ("", JSON, "no endpoint"),
            ('{"endpoint": ', JSON, ""),
            (json.dumps({**good, "rows": [1]}), JSON, "shapes, not data"),
            (json.dumps({**good, "classes": "x"}), JSON, "list of IRIs"),
            (json.dumps({**good, "classes": ["Ann Lee"]}), JSON, "no absolute IRI"),
            (json.dumps({**good, "title": "x" * 201}), JSON, "200 bytes"),
            (json.dumps({**good, "endpoint": "javascript:alert(1)"}), JSON, "http:"),
            (
                json.dumps({"tag": "0" * 64, "sealed": "Ann"}),
                "application/vnd.weir.sealed+json",
                "",
            ),
        ]:
            with self.subTest(body=body[-40:]):
                self.refused(self.post(registry, body, kind), 400, complaint)
        many = json.dumps({**good, "classes": [f"urn:x:{n:05}" for n in range(10001)]})
        self.refused(self.post(registry, many, JSON), 422, "at most 10000")
        self.refused(self.post(registry, " " * (2 << 20), JSON), 413)
        self.refused(self.post(registry, json.dumps(good), JSON, lease="2d"), 400, "lease")
        self.refused(registry.get("/registry/find?clas=x"), 400, "none of class")
        self.assertEqual(entries(registry), [])


class Finding(RegistryTest):
    def setUp(self):
        super().setUp()
        self.registry = self.serve()
        register(self.registry, entry("bus", "Bus", "delay at", "buses"))
        register(self.registry, entry("phone", "Person", "lat lon"))
        register(self.registry, entry("stops", "Stop", "lat lon near"))

    def test_who_can_answer_a_pattern(self):
        for pattern, expected in {
            "?s ?p ?o": "bus phone stops",
            "?p :lat ?lat ; :lon ?lon": "phone stops",
            "?p a :Stop ; :lat ?lat": "stops",
            "?p a :Bus ; :lat ?lat": "",
            "{ ?p a :Bus } UNION { ?p a :Person }": "bus phone",
            "?p :lat ?l OPTIONAL { ?p :near ?q } FILTER NOT EXISTS { ?p :at ?a }": "phone stops",
            "?p :lat ?l MINUS { ?p a :Stop }": "phone stops",
            "?p :delay|:near ?x": "bus stops",
            "?p :near*/:lat ?x": "phone stops",
            "?p :near+/:lat ?x": "stops",
            "STREAM :buses [RANGE 1m] { ?b :delay ?d }": "bus",
            "STREAM :trams { ?b :delay ?d }": "",
            "SELECT (COUNT(*) AS ?n) { GRAPH ?g { ?p a :Person } }": "phone",
        }.items():
            with self.subTest(pattern):
                self.assertEqual(names(self.registry, pattern=PREFIXES + pattern), expected.split())
        printed = self.command(
            self.registry, "find", PREFIXES + "?p :lat ?l", "--class", EX + "Stop"
        )
        self.assertEqual(printed, "http://stops.example.org/sparql\n")

    def test_a_bad_pattern_is_placed_in_its_own_text(self):
        done = weir("registry", "find", "?a geo:lat ?b", "--registry", self.registry.url)
        self.assertEqual(done.returncode, 2)
        self.assertIn("pattern:1:4:", done.stderr)

    def test_by_sparql(self):
        def select(query):
            path = url("/registry/sparql", query=VOID + PREFIXES + query)
            return sorted(row[0].split(".")[0][7:] for row in rows(self.registry.get(path).json))

        positions = "SELECT distinct ?g WHERE { GRAPH ?g { ?p :lat ?lat ; :lon ?lon . } }"
        self.assertEqual(select(positions), ["phone", "stops"])
        self.assertEqual(
            select("SELECT ?e { [] void:sparqlEndpoint ?e ; void:classPartition/void:class :Bus }"),
            ["bus"],
        )
        self.assertEqual(self.registry.select("SELECT * { ?s ?p ?o }"), [])

    def test_a_follower_is_told_of_comings_and_goings(self):
        next_line = self.follow(self.registry, "--property", EX + "delay")
        self.assertEqual(next_line(), "+ http://bus.example.org/sparql")
        register(self.registry, entry("weather", "", "rain"))
        tram = register(self.registry, entry("tram", "", "delay"))
        self.assertEqual(next_line(), "+ http://tram.example.org/sparql")
        path = f"/registry/entries/{tram['id']}?lease=1s"
        self.registry.succeed("POST", path, Registry_Key=tram["key"])
        self.assertEqual(next_line(), "- http://tram.example.org/sparql")

    def test_a_source_that_has_solutions_is_always_found(self):
        chance = random.Random(11)

        def pattern(depth):
            if not depth or chance.random() < 0.2:
                a, b = (f":p{chance.randrange(6)}" for _ in range(2))
                path = chance.choice([a, a, f"{a}|{b}", f"{a}/{b}", f"{a}?/{b}", f"^{a}+", f"!{a}"])
                return chance.choice([f"?x {path} ?y .", f"?x a :C{chance.randrange(3)} ."])
            word = chance.choice(["", "UNION", "UNION", "OPTIONAL", "MINUS", "FILTER NOT EXISTS"])
            return f"{{ {{ {pattern(depth - 1)} }} {word} {{ {pattern(depth - 1)} }} }}"

        for name, classes, properties in [("a", "C0", "p0 p1 p2"), ("b", "C1 C2", "p2 p3 p4 p5")]:
            register(self.registry, entry(name, classes, properties))
            facts = [f":x a :{each} ." for each in classes.split()]
            facts += [f":x :{each} :x ." for each in properties.split()]
            self.registry.update(f"INSERT DATA {{ GRAPH :{name} {{ {' '.join(facts)} }} }}")
        passed_over = 0
        for _ in range(60):
            text = pattern(4)
            able = self.registry.select(f"SELECT DISTINCT ?g {{ GRAPH ?g {{ {text} }} }}")
            found = set(names(self.registry, pattern=PREFIXES + text))
            self.assertLessEqual({row[0] for row in able}, found, text)
            passed_over += len({"a", "b"} - found)
        self.assertGreater(passed_over, 10)
