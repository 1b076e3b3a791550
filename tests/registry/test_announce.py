"""A server that registers its own shape, in the open or for chosen readers."""

import base64
import hmac
import json
from urllib.parse import unquote_to_bytes

from tests.cli.support import EX, PREFIXES
from tests.registry.support import RegistryTest, Tap, entries, entry, register, terms
from tests.server.support import url, wait_for
from tests.support import weir

SEALED = "application/vnd.weir.sealed+json"


class Announcing(RegistryTest):
    def test_the_entry_follows_store_streams_and_rules(self):
        registry = self.serve()
        data = self.data(":b1 a :Bus ; :line 7 . :g { :s1 a :Stop, [] ; :name 'Quay' }")
        source = self.serve("--registry", registry.url, "--data", data)
        wait_for(lambda: terms(entries(registry)) == {"Bus", "line", "Stop", "name"})
        self.assertEqual([each["endpoint"] for each in entries(registry)], [source.url + "/sparql"])
        source.update("DROP GRAPH :g")
        source.publish(":e1 { :b1 a :Report ; :delay 30 }", stream=EX + "buses")
        source.put(
            "late",
            "INSERT { STREAM :late { ?b a :Late ; :by ?d } } "
            "WHERE { STREAM :buses { ?b :delay ?d } }",
        )
        expected = {"Bus", "line", "Report", "delay", "buses", "late", "Late", "by"}
        wait_for(lambda: terms(entries(registry)) == expected)
        source.stop()
        self.assertEqual(entries(registry), [])

    def test_it_renews_until_it_dies_and_the_lease_ends_it(self):
        registry = self.serve()
        tap = Tap(self, registry)
        source = self.serve("--registry", tap.url, "--announce-lease", "1s")
        wait_for(lambda: tap.count("POST", "/entries/") >= 4 and entries(registry))
        source.kill()
        wait_for(lambda: not entries(registry))
        self.assertEqual(tap.count("DELETE"), 0)

    def test_it_registers_again_with_a_registry_that_has_forgotten_it(self):
        first = self.serve()
        source = self.serve("--registry", first.url + "/registry/", "--announce-lease", "2s")
        wait_for(lambda: entries(first))
        first.kill()
        wait_for(lambda: "announcement_failed" in source.log())
        second = self.serve("--port", first.port)
        wait_for(lambda: entries(second))

    def test_with_a_database_it_takes_over_its_entry_and_knows_its_streams(self):
        registry = self.serve()
        options = ["--db", "db", "--registry", registry.url, "--announce-url", EX + "sparql"]
        source = self.serve(*options)
        source.publish(":e1 { :b1 :delay 30 }", stream=EX + "buses")
        wait_for(lambda: terms(entries(registry)) == {"delay", "buses"})
        source.kill()
        self.serve(*options, "--data", self.data(":b1 :line 7 ."))
        wait_for(lambda: "line" in terms(entries(registry)))
        self.assertEqual(
            [terms([each]) for each in entries(registry)], [{"delay", "buses", "line"}]
        )

    def test_the_operator_chooses_what_is_told(self):
        registry = self.serve()
        data = self.data(":a :busLine 1 ; :busDriver :ann ; <urn:x:salary> 3 .")
        shape = self.write("shape.json", json.dumps({"streams": [EX + "buses"]}))
        self.serve("--registry", registry.url, "--data", data, "--no-announce")
        self.serve(
            *("--registry", registry.url, "--data", data, "--announce-shape", shape),
            *("--announce-only", EX, "--announce-hide", EX + "busD", "--announce-title", "Buses"),
        )
        wait_for(lambda: terms(entries(registry)) == {"busLine", "buses"})
        self.assertEqual([each["title"] for each in entries(registry)], ["Buses"])
        self.assertIn(f"  property {EX}busLine\n", self.command(registry, "list"))

    def test_bad_options_stop_it(self):
        registry = ("--registry", self.serve().url)
        self.write("readers", "# ours\nann weirfind_secret\n")
        for arguments, complaint in [
            (("--announce-to", "readers"), "need --registry"),
            (("--registry", "hub:8000"), "http:"),
            ((*registry, "--announce-to", "absent"), "absent"),
            ((*registry, "--announce-to", "readers"), "readers:2"),
            ((*registry, "--announce-hide", "foaf:"), "written out"),
            ((*registry, "--announce-lease", "0s"), "from 1s"),
            ((*registry, "--announce-shape", self.data(":a :b 1 .")), "shapes, not data"),
        ]:
            with self.subTest(arguments):
                done = weir("serve", "--port", "0", *map(str, arguments), cwd=self.folder)
                self.assertEqual(done.returncode, 2)
                self.assertIn(complaint, done.stderr)
                self.assertNotIn("secret", done.stderr)


class Caching(RegistryTest):
    def test_an_answer_is_kept_until_a_request_fails_or_its_lease_ends(self):
        registry = self.serve()
        tap = Tap(self, registry)
        source = self.serve("--data", self.data(":b1 :line 7 ."))
        seeker = self.serve("--registry", tap.url, "--no-announce", "--allow-remote", source.url)
        shape = {"endpoint": source.url + "/sparql", "properties": [EX + "line"]}

        def lines():
            return seeker.select("SELECT ?n { SERVICE SILENT ALL ?source { ?bus :line ?n } }")

        self.assertNotIn(("7",), lines())
        register(registry, shape, lease="3s")
        self.assertEqual(lines(), [("7",)])
        wait_for(lambda: ("7",) not in lines())
        register(registry, shape, lease="1h")
        asked = tap.count("POST", "/find")
        self.assertEqual([lines(), lines()], [[("7",)]] * 2)
        source.kill()
        lines()
        self.assertEqual(tap.count("POST", "/find"), asked + 1)
        lines()
        self.assertEqual(tap.count("POST", "/find"), asked + 2)


class Private(RegistryTest):
    def token(self, name, readers="readers"):
        done = weir("registry", "token", "--announce-to", readers, name, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.write(name, "\ufeff" + done.stdout.replace("\n", "\r\n"))
        return done.stdout.strip()

    def test_nothing_readable_reaches_the_registry(self):
        registry = self.serve("--db", "db", "--log", "debug")
        tap = Tap(self, registry)
        token = self.token("ann")
        self.token("eve", readers="another")
        source = self.serve(
            *("--registry", tap.url, "--announce-to", "readers", "--announce-title", "Clinic"),
            *("--announce-url", "http://surgery.example.org/sparql"),
            *("--data", self.data(":p a :Patient ; :diagnosis 3 .")),
        )
        source.publish(":e { :p :pulseRate 60 }", stream=EX + "heartbeats")
        expected = {"Patient", "diagnosis", "pulseRate", "heartbeats"}
        wait_for(lambda: terms(self.listed(tap, "--registry-tokens", "ann")) == expected)
        for pattern, found in [("?p a :Patient", 1), ("?p a :Patient ; :salary ?s", 0)]:
            printed = self.command(tap, "find", PREFIXES + pattern, "--registry-tokens", "ann")
            self.assertEqual(printed, "http://surgery.example.org/sparql\n" * found)

        self.assertEqual(self.listed(tap, "--registry-tokens", "eve"), [])
        answer = registry.get("/registry/entries").json
        self.assertEqual((answer["entries"], answer["private"]), ([], 1))
        everything = "ASK { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
        self.assertFalse(registry.get(url("/registry/sparql", query=everything)).json["boolean"])
        puts = [each for each in tap.requests if each[0] == "PUT"]
        self.refused(registry.get(puts[0][1]), 404)

        seen = [unquote_to_bytes(repr(each)) for each in tap.requests]
        seen += [base64.b64decode(json.loads(each[3])["sealed"]) for each in puts]
        seen += [path.read_bytes() for path in (self.folder / "db").glob("weir.db*")]
        seen.append(registry.log().encode())
        for word in [*expected, "salary", "Clinic", "surgery", "example.org", token[9:]]:
            self.assertFalse([each for each in seen if word.encode() in each], word)

    def test_the_tag_is_as_documented_and_a_changed_box_is_ignored(self):
        registry = self.serve()
        token = self.token("ann")
        self.serve("--registry", registry.url, "--announce-to", "readers")
        extracted = hmac.digest(bytes(32), token.encode(), "sha256")
        key = hmac.digest(extracted, b"weir registry 1 tag\x01", "sha256")
        tag = hmac.digest(key, b"entry", "sha256").hex()
        wait_for(lambda: entries(registry, tag=tag))
        box = bytearray(base64.b64decode(entries(registry, tag=tag)[0]["sealed"]))
        self.assertEqual(len(box), 12 + 4096 + 16)
        box[12 + len('{"endpoint":"http://127.0.0.')] ^= 3  # its last digit would become 2
        changed = json.dumps({"tag": tag, "sealed": base64.b64encode(box).decode()})
        registry.succeed("POST", "/registry/entries", changed, Content_Type=SEALED)
        register(registry, entry("public"))
        found = self.listed(registry, "--registry-tokens", "ann")
        self.assertEqual([each["private"] for each in found], [True, False])

    def test_readers_come_and_go_with_their_lines(self):
        registry = self.serve()
        self.token("ann")
        options = ("--announce-to", "readers", "--announce-lease", "3s")
        source = self.serve("--registry", registry.url, *options)
        ann = self.follow(registry, "--registry-tokens", "ann")
        self.assertEqual(ann(), f"+ {source.url}/sparql")
        self.token("bob")
        wait_for(lambda: self.listed(registry, "--registry-tokens", "bob"))
        self.write("readers", "")
        self.assertEqual(ann(), f"- {source.url}/sparql")
        wait_for(lambda: registry.get("/registry/entries").json["private"] == 0)
        self.assertEqual(entries(registry), [])
        self.assertEqual((self.folder / "readers").stat().st_mode & 0o077, 0)
