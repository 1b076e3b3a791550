"""Tokens, TLS, Origin and Host, remote documents, limits, and starting and stopping."""

import base64
import gzip
import json
import signal
import socket
from contextlib import suppress
from http.server import HTTPServer

from tests.cli.support import EACH, EX, PREFIXES
from tests.loopback import QuietHandler, serving
from tests.server.support import ENDLESS, IN, ServerTest, added, url, wait_for
from tests.server.websocket import ClosedError, RefusedError
from tests.support import weir

UPDATE = "application/sparql-update"


class Tokens(ServerTest):
    def token(self, name, rights):
        done = weir("token", "--tokens", "tokens", "--rights", rights, name, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def test_each_route_needs_its_right(self):
        tokens = {
            right: self.token(right, right) for right in ["read", "publish", "update", "admin"]
        }
        self.assertNotIn(tokens["read"], (self.folder / "tokens").read_text())
        self.assertEqual((self.folder / "tokens").stat().st_mode & 0o077, 0)
        server = self.serve("--tokens", "tokens", "--base", EX)
        reads = ["/sparql", "/sparql?query=ASK%7B%7D", "/store", "/queries", "/queries/q/results"]
        reads += ["/metrics", "/streams", "/.well-known/void", "/pond", "/subscribe?query=q"]
        for right, method, path, body in [
            *(("read", "GET", path, None) for path in reads),
            ("publish", "POST", "/streams", "<a> <b> <c> ."),
            ("publish", "POST", "/clocks/recorded?end", None),
            ("update", "POST", "/sparql", "CLEAR ALL"),
            ("update", "DELETE", "/store?default", None),
            ("admin", "PUT", "/queries/q", "nonsense"),
            ("admin", "DELETE", "/queries/q", None),
        ]:
            with self.subTest(method=method, path=path):
                headers = {"Content_Type": UPDATE} if path == "/sparql" else {}
                nobody = server.request(method, path, body, **headers)
                self.refused(nobody, 401, "needs a token")
                self.assertIn("Basic", str(nobody.headers.get_all("WWW-Authenticate")))
                for name, token in tokens.items():
                    answer = server.request(
                        method, path, body, Authorization=f"Bearer {token}", **headers
                    )
                    self.assertEqual(
                        answer.status in (401, 403), name not in (right, "admin"), name
                    )
        self.assertEqual(server.get("/health").status, 200)
        self.assertNotIn(tokens["read"], server.log())

    def test_a_token_comes_by_bearer_basic_or_parameter(self):
        token = self.token("reader", "read")
        server = self.serve("--tokens", "tokens")
        basic = base64.b64encode(f"anyone:{token}".encode()).decode()
        self.assertEqual(server.get("/queries", Authorization=f"basic {basic}").status, 200)
        self.assertEqual(server.get(url("/queries", access_token=token)).status, 200)
        stored = (self.folder / "tokens").read_text().split()[-1]
        for wrong in [f"Bearer {token}x", f"Bearer {stored}", "Basic !!!", "Bearer", token]:
            self.refused(server.get("/queries", Authorization=wrong), 401, "not known")

    def test_anonymous_rights(self):
        self.token("other", "admin")
        server = self.serve("--tokens", "tokens", "--anonymous", "read")
        self.assertEqual(server.get("/store").status, 200)
        self.assertEqual(server.request("DELETE", "/store?default").status, 401)

    def test_sockets_need_tokens_and_lose_them_when_they_are_revoked(self):
        token = f"Bearer {self.token('both', 'read,publish')}"
        server = self.serve("--tokens", "tokens")
        with self.assertRaisesRegex(RefusedError, "401"):
            server.publisher()
        client = server.connect()
        error = client.ask({"subscribe": {"stream": IN, "alias": "a"}})
        self.assertEqual((error["status_code"], error["alias"]), (401, "a"))
        client.subscribe(stream=IN, authorization=token)
        publisher = server.connect(url("/publish", stream=IN), Authorization=token)
        self.assertIn("ack", publisher.ask("<a> <b> <c> ."))
        client.notification()

        self.write("tokens", "not a token file\n")
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "tokens:1:" in server.log())
        self.assertEqual(server.get("/store", Authorization=token).status, 200)
        self.write("tokens", "\ufeff# nobody\r\n")
        server.process.send_signal(signal.SIGHUP)
        self.assertIn("revoked", client.receive()["error_description"])
        self.assertEqual(publisher.ask("<a> <b> <c> .")["status_code"], 401)

    def test_a_name_is_given_once(self):
        self.token("a", "read")
        done = weir("token", "--tokens", "tokens", "a", cwd=self.folder)
        self.assertEqual((done.returncode, done.stdout), (2, ""))


class Sites(ServerTest):
    def test_a_foreign_origin_is_refused(self):
        server = self.serve("--allow-origin", "https://wiki.example/")
        for origin in [
            "https://evil.example",
            "null",
            "https://wiki.example.evil",
            "http://127.0.0.1:1",
        ]:
            answer = server.request(
                "POST", "/update", "CLEAR ALL", Content_Type=UPDATE, Origin=origin
            )
            self.refused(answer, 403, "--allow-origin")
            self.assertIsNone(answer.headers["Access-Control-Allow-Origin"])
            with self.assertRaisesRegex(RefusedError, "403"):
                server.connect(Origin=origin)
        for origin in [server.url, "https://wiki.example"]:
            answer = server.request(
                "OPTIONS", "/update", Origin=origin, Access_Control_Request_Headers="authorization"
            )
            self.assertEqual(answer.headers["Access-Control-Allow-Origin"], origin)
            self.assertEqual(answer.headers["Access-Control-Allow-Headers"], "authorization")
            server.connect(Origin=origin).subscribe(stream=IN)

    def test_a_foreign_host_is_refused(self):
        server = self.serve("--allow-host", "weir.example")
        for host in [
            "evil.example",
            "localhost.evil.example",
            "127.0.0.1.evil.example",
            "localhost:1/<x>",
        ]:
            self.refused(
                server.get("/health", Host=host, Origin=f"http://{host}"), 403, "--allow-host"
            )
        for host in ["LOCALHOST:80", "[::1]:8000", "weir.example"]:
            self.assertEqual(server.get("/health", Host=host).status, 200)

    def test_tls_serves_http_and_sockets(self):
        trust = self.certify()
        server = self.serve("--tls-cert", "weir.crt", "--tls-key", "weir.key", tls=trust)
        self.assertTrue(server.url.startswith("https://"))
        client, events = server.connect(), server.events(url("/subscribe", stream=IN))
        client.subscribe(stream=IN)
        events.notification()
        long = "x" * 20_000_000  # far more than any buffer on the way
        self.assertIn("ack", server.publisher().ask(f'<a> <b> "{long}" .'))
        self.assertEqual(added(client.notification())[0][2], long)
        self.assertEqual(added(events.notification())[0][2], long)
        client.drop()
        events.drop()
        wait_for(lambda: server.metric("subscriptions") == 0)

        with socket.create_connection(("127.0.0.1", server.port)) as plain:
            plain.sendall(b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n")
            with suppress(ConnectionResetError):
                self.assertNotIn(b"HTTP", plain.recv(100))

        self.write("e.nt", "<a:a> <a:b> <a:c> .")
        self.assertEqual(weir("publish", server.url, "e.nt", cwd=self.folder).returncode, 1)
        done = weir("publish", server.url, "--ca-file", "weir.crt", "e.nt", cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        done = weir(
            "serve", "--port=0", "--tls-cert", "weir.crt", "--tls-key", "weir.crt", cwd=self.folder
        )
        self.assertIn("not a certificate and its key", done.stderr)


class Documents(QuietHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        moved = {"/open/moved": "/open/a", "/open/escape": "/closed/a", "/open/loop": "/open/loop"}
        self.send_response(302 if self.path in moved else 404 if "absent" in self.path else 200)
        self.send_header("Location", moved.get(self.path, "/"))
        self.send_header("Content-Type", "text/turtle")
        self.end_headers()
        self.wfile.write(b"<#it> <p> 1 ." + b" " * (5000 if "large" in self.path else 0))


class Remote(ServerTest):
    def setUp(self):
        super().setUp()
        self.site = self.enterContext(serving(HTTPServer(("127.0.0.1", 0), Documents)))
        self.site.asked = []
        self.origin = f"http://127.0.0.1:{self.site.server_port}"

    def load(self, server, iri):
        return server.request("POST", "/update", f"LOAD <{iri}>", Content_Type=UPDATE)

    def test_nothing_is_reached_unless_it_is_allowed(self):
        server = self.serve()
        file = self.write("a.nt", "<a:a> <a:b> <a:c> .").as_uri()
        for iri in [self.origin + "/open/a", file]:
            self.refused(self.load(server, iri), 403, "--allow-remote")
            server.update(f"LOAD SILENT <{iri}>")
            self.refused(server.request("PUT", "/queries/q", f"LOAD <{iri}>"), 403)
            self.assertEqual(server.select(f"SELECT * FROM <{iri}> {{ ?s ?p ?o }}"), [])
        service = f"SELECT * {{ SERVICE <{self.origin}/open/a> {{ ?s ?p ?o }} }}"
        self.assertEqual(server.get(url("/sparql", query=service)).status // 100, 4)
        self.assertEqual((self.site.asked, server.metric("store_quads")), ([], 0))

    def test_only_what_lies_under_an_allowed_url_is_reached(self):
        server = self.serve("--allow-remote", self.origin + "/open", "--max-message", "4K")
        self.assertEqual(self.load(server, self.origin + "/open/moved").status, 204)
        self.assertEqual(server.select("SELECT ?s { ?s ?p 1 }"), [(self.origin + "/open/a#it",)])
        for path in [
            "/closed/a",
            "/opened",
            "/open/../closed/a",
            "/open/%2e%2e/closed/a",
            "/open/escape",
        ]:
            self.refused(self.load(server, self.origin + path), 403, "not allowed")
        self.assertEqual(self.site.asked, ["/open/moved", "/open/a", "/open/escape"])
        for name, cause in [("absent", "404"), ("loop", "redirects"), ("large", "4096 bytes")]:
            self.refused(self.load(server, f"{self.origin}/open/{name}"), 502, cause)

    def test_a_file_must_really_lie_in_an_allowed_folder(self):
        (self.folder / "open").mkdir()
        inside = self.write("open/a b.nt", "<a:a> <a:b> <a:c> .")
        (self.folder / "open/link.nt").symlink_to(self.write("secret.nt", "<a:s> <a:b> <a:c> ."))
        server = self.serve("--allow-remote", inside.parent.as_uri())
        self.assertEqual(self.load(server, inside.as_uri()).status, 204)
        for name in ["link.nt", "../secret.nt"]:
            self.refused(self.load(server, f"{inside.parent.as_uri()}/{name}"), 403)
        self.assertEqual(server.select("SELECT ?s { ?s ?p ?o }"), [("a:a",)])


class Limits(ServerTest):
    def test_a_large_message_is_refused_and_the_connection_goes_on(self):
        server = self.serve("--max-message", "1K")
        large = b"<a> <b> <c> ." + b" " * 3_000_000
        self.refused(server.request("POST", "/streams", large), 413, "1024 bytes")
        self.refused(server.request("POST", "/streams", iter([large[:900], large[900:]])), 413)
        packed = gzip.compress(large[:100_000])
        self.refused(server.request("POST", "/streams", packed), 413, "unpacked")
        self.refused(server.request("PUT", "/store?default", packed[:20]), 400, "cut short")
        publisher = server.publisher()
        self.assertEqual(publisher.ask(large)["status_code"], 413)
        self.assertEqual(publisher.ask(large[:1024])["ack"]["sequence"], 2)
        self.assertEqual(server.connect().ask(large)["status_code"], 413)
        self.assertEqual(server.metric("waiting_input_bytes"), 0)

    def test_connections_and_subscriptions_are_counted(self):
        server = self.serve("--max-connections", "2", "--max-subscriptions", "1")
        first, second = server.connect(), server.connect()
        first.subscribe(stream=IN)
        self.assertIn(
            "1 subscriptions", second.ask({"subscribe": {"stream": IN}})["error_description"]
        )
        self.refused(server.get("/health"), 503, "2 connections")
        first.drop()
        wait_for(lambda: server.get("/health").status == 200)
        second.subscribe(stream=IN)

    def test_subscribers_cannot_use_up_the_streams(self):
        server = self.serve()
        client = server.connect()
        for first in range(0, 10_000, 100):
            for n in range(first, first + 100):
                client.send({"subscribe": {"stream": f"{EX}s{n}"}})
            answers = [client.receive() for _ in range(100)]
        self.assertIn("notification", answers[0])
        error = client.ask({"subscribe": {"sparql": PREFIXES + EACH}})
        self.assertIn("10000 streams", error["error_description"])
        server.publish(":a :v 1 .")
        client.subscribe(sparql=PREFIXES + EACH)

    def test_odd_requests_get_answers(self):
        server = self.serve()
        self.refused(server.get("/nothing"), 404)
        self.refused(server.get("/sparql?query=a%00"), 400, "zero byte")
        self.refused(server.get("/streams?stream=%ff"), 400, "not an IRI")
        self.refused(server.get("/publish"), 426, "WebSocket")
        self.refused(server.request("POST", "/streams", "x", Content_Encoding="br"), 415)
        self.assertEqual(
            server.request("PATCH", "/store").headers["Allow"], "GET, PUT, POST, DELETE"
        )
        for junk in [
            b"\x00\x01\r\n\r\n",
            b"GET\r\n\r\n",
            b"GET / HTTP/1.1\r\nX: " + b"x" * 300_000,
        ]:
            with server.socket() as connection, suppress(ConnectionError):
                connection.sendall(junk)
        self.assertIn("/sparql", server.get("/").text)


class Life(ServerTest):
    def test_bad_options_stop_it_before_it_listens(self):
        taken = self.serve().port
        self.write("bad.rq", "SELECT {")
        self.write("bad.json", '{"port": 0,\n "data" 1}')
        for arguments, cause in [
            (["--bind", "0.0.0.0"], "--insecure"),
            (["--port", taken], "in use"),
            (["--port", "70000"], "65535"),
            (["--tokens", "absent"], "absent"),
            (["--tls-key", "key"], "go together"),
            (["--max-message", "lots"], "number of bytes"),
            (["--allow-remote", "gopher://127.0.0.1/"], "expected an http"),
            (["--query", "bad.rq"], "bad.rq:1:8"),
            (["--config", "bad.json"], "bad.json:2:"),
        ]:
            done = weir("serve", "--port=0", *arguments, cwd=self.folder, timeout=30)
            self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
            self.assertIn(cause, done.stderr)

    def test_it_tells_the_port_that_the_system_chose(self):
        self.assertEqual(self.serve("--port", "0").get("/health").status, 200)

    def test_options_come_from_a_file_and_the_command_line_prevails(self):
        self.write("a.ttl", PREFIXES + ":a :p 1 .")
        self.write("c.json", json.dumps({"data": ["a.ttl"], "max-message": 1, "live": False}))
        server = self.serve("--max-message", "1M", "--config", "c.json")
        server.update("INSERT DATA { :a :p 2 }")
        self.assertEqual(server.metric("store_quads"), 2)

    def test_sigterm_delivers_what_was_acknowledged_and_says_goodbye(self):
        server = self.serve("--log", "debug")
        client, _ = server.subscribe(EACH)
        events = server.events(url("/subscribe", stream=IN))
        stalled = server.connect(receive_buffer=4096)
        stalled.subscribe(stream=IN)
        running = server.begin("GET", url("/sparql", query=ENDLESS))
        self.addCleanup(running.close)
        wait_for(lambda: server.metric("one_shot_queries") == 1)
        server.publish("".join(f":e{n} {{ :a :v {n} }}" for n in range(500)))
        server.process.send_signal(signal.SIGTERM)
        self.assertEqual([client.notification()["sequence"] for _ in range(500)][-1], 500)
        with self.assertRaisesRegex(ClosedError, "1001"):
            client.receive()
        self.assertEqual(len(list(iter(events.receive, None))), 501)
        self.assertEqual(running.getresponse().status, 503)
        self.assertEqual(server.process.wait(30), 0)
        lines = [json.loads(line) for line in server.log().splitlines()]
        self.assertEqual((lines[0]["event"], lines[-1]["event"]), ("listening", "stopped"))
        self.assertIn(("/streams", 200), [(line.get("path"), line.get("status")) for line in lines])
