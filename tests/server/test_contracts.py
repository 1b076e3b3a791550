"""What HTTP, OpenSSL, jansson and the file system ask of their users."""

import os
import resource
import ssl
import subprocess
from unittest import mock

from tests.loopback import reserve_port
from tests.placement.support import PlacementTest
from tests.server.support import ServerTest, wait_for
from tests.server.test_connectors import ConnectorTest, table
from tests.support import WEIR, weir

GRAPH = "/store?graph=urn:g"
TURTLE = {"Content_Type": "text/turtle"}


class GraphStore(ServerTest):
    def test_an_empty_post_creates_nothing(self):
        server = self.serve()
        self.assertEqual(server.request("POST", GRAPH, "", **TURTLE).status, 204)
        self.assertEqual(server.request("GET", GRAPH).status, 404)

    def test_conditions_hold_and_are_replayed(self):
        server = self.serve("--db", "db")
        for value, (method, condition, status) in enumerate(
            [
                ("PUT", {"If_Match": "*"}, 412),
                ("DELETE", {"If_Match": "*"}, 404),
                ("PUT", {"If_None_Match": "*"}, 201),
                ("PUT", {"If_None_Match": "*"}, 412),
                ("POST", {"If_Match": "*"}, 204),
                ("POST", {"If_None_Match": '"tag"'}, 204),
                ("PUT", {"If_Match": '"tag"'}, 412),
                ("PUT", {"If_Match": "*", "If_None_Match": "*"}, 412),
                ("DELETE", {"If_None_Match": "*"}, 412),
            ]
        ):
            body = f"<urn:s> <urn:p> {value} ."
            answer = server.request(method, GRAPH, body, **TURTLE, **condition)
            self.assertEqual(answer.status, status, (method, condition))
        self.assertEqual(answer.json["error"], "precondition_failed")
        query = "SELECT ?o { GRAPH <urn:g> { ?s ?p ?o } } ORDER BY ?o"
        self.assertEqual(server.select(query), [("2",), ("4",), ("5",)])
        stored = weir("query", "--db", "db", "--format", "csv", "-e", query, cwd=self.folder)
        self.assertEqual(stored.stdout.split(), ["o", "2", "4", "5"], stored.stderr)


class OpenSsl(ServerTest):
    def configured(self, text):
        path = self.write("openssl.cnf", "openssl_conf = start\n[start]\n" + text)
        return mock.patch.dict(os.environ, OPENSSL_CONF=str(path))

    def test_the_systems_lowest_version_is_not_lowered(self):
        trust = self.certify()
        old = ssl.create_default_context(cafile=self.folder / "weir.crt")
        old.maximum_version = ssl.TLSVersion.TLSv1_2
        with self.configured("ssl_conf = a\n[a]\nsystem_default = b\n[b]\nMinProtocol = TLSv1.3\n"):
            server = self.serve("--tls-cert", "weir.crt", "--tls-key", "weir.key", tls=trust)
        self.assertEqual(server.get("/health").status, 200)
        server.tls = old
        with self.assertRaises((ssl.SSLError, ConnectionError)):
            server.get("/health")


class Json(ServerTest):
    def test_valid_rows_that_cannot_be_read_name_the_limit(self):
        row = '{"time":"2024-01-01T00:00:00Z","v":%s}\n'
        values = ["89014103211118510720", "1e999", '"a\\u0000"', '"89014103211118510720"']
        self.write("rows.jsonl", "".join(row % value for value in values))
        done = weir("convert", "rows.jsonl", cwd=self.folder)
        self.assertEqual(done.stderr.count("(fixed limit json-value)"), 3, done.stderr)
        self.assertIn("89014103211118510720", done.stdout)

    def test_a_move_of_a_clock_is_small(self):
        body = '{"end":true,"more":[' + "{}," * 400000 + "{}]}"
        self.refused(self.serve().request("POST", "/clocks/default", body), 413, "control-size")


class Spool(ConnectorTest):
    def test_lines_are_written_again_after_a_failed_sync(self):
        with (
            mock.patch("tests.server.support.WEIR", WEIR.with_name("weir-faulty")),
            mock.patch.dict(os.environ, WEIR_FAIL_SYNC="1"),
        ):
            server = self.connect("--send", "hot=out.jsonl")
        server.succeed("POST", "/streams", "time,v\n" + table(21))
        wait_for(lambda: "cannot write the spool" in server.log())
        self.end(server)
        self.connect("--send", "hot=out.jsonl")
        out = self.folder / "out.jsonl"
        wait_for(lambda: out.exists() and '"21"' in out.read_text())


class Files(PlacementTest):
    def synced(self, *arguments, status=0):
        """The files that a command syncs, in order and without the suffix of a draft."""
        done = subprocess.run(
            [WEIR.with_name("weir-faulty"), *arguments],
            cwd=self.folder,
            env={**os.environ, "WEIR_TRACE_SYNCS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        lines = [line for line in done.stderr.splitlines() if line.startswith("synced ")]
        paths = [os.path.relpath(line[len("synced ") :], self.folder.resolve()) for line in lines]
        return [path.split(".")[0] or "." for path in paths]

    def test_a_replaced_dump_has_its_name_synced(self):
        self.write("out.nq", "")
        self.write("none.trig", "")
        self.assertEqual(self.synced("run", "--dump", "out.nq", "none.trig"), ["out", "."])

    def test_a_worker_syncs_its_name(self):
        if "--cluster" not in weir("worker", "--help").stdout:
            self.skipTest("built without NATS")
        nobody = f"nats://127.0.0.1:{reserve_port()}"
        synced = self.synced("worker", "--cluster", nobody, "--db", "own", status=2)
        self.assertEqual(synced, ["own/worker", "own"])

    def test_the_ledger_has_its_name_synced(self):
        self.start("hub")
        self.catalogue(":Level place:source [ place:node :hub ; place:rate 10 ] .")
        query = self.query("all.rq", "SELECT * { STREAM :Level { ?s :value1 ?v } }")
        synced = self.synced("deploy", "--catalogue", "catalogue.ttl", "--to", "hub", query)
        self.assertEqual(synced[-2:], ["catalogue", "."])

    def test_a_token_is_synced_and_added_whole_or_not_at_all(self):
        self.assertEqual(self.synced("token", "--tokens", "tokens", "ann"), ["tokens", "."])
        before = (self.folder / "tokens").read_text()
        room = len(before) + 20
        done = subprocess.run(
            [WEIR, "token", "--tokens", "tokens", "bob"],
            cwd=self.folder,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            capture_output=True,
            check=False,
        )
        self.assertEqual((done.returncode != 0, done.stdout), (True, b""))
        self.assertEqual((self.folder / "tokens").read_text(), before)
