"""Endpoints on loopback whose replies a test scripts."""

import contextlib
import json
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qs

from tests.cli.support import PREFIXES
from tests.loopback import QuietHandler, reserve_port, serving
from tests.server.support import ServerTest, rows
from tests.support import weir

JSON = "application/sparql-results+json"
XML = "application/sparql-results+xml"
CSV = "text/csv"
TSV = "text/tab-separated-values"


class Handler(QuietHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.query = parse_qs(form).get("query", [None])[0]
        self.server.asked.append(self)
        with contextlib.suppress(ConnectionError):
            self.server.answer(self)

    def do_GET(self):
        self.do_POST()

    def reply(self, body, media=JSON, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": media, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)


class FederationTest(ServerTest):
    def endpoint(self, answer):
        """`answer` is called with each request. The server has `url`, and the requests `asked`."""
        site = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        site.answer, site.asked = answer, []
        site.url = f"http://127.0.0.1:{site.server_port}/sparql"
        return self.enterContext(serving(site))

    def fixed(self, body, media=JSON, **more):
        return self.endpoint(lambda request: request.reply(body, media, **more))

    def relay(self, server, media=JSON):
        """An endpoint that has a weir answer, in one format."""

        def answer(request):
            headers = {"Content_Type": "application/sparql-query", "Accept": media}
            answered = server.request("POST", "/sparql", request.query, **headers)
            request.reply(answered.body, media, answered.status)

        return self.endpoint(answer)

    def dead_url(self):
        return f"http://127.0.0.1:{reserve_port()}/sparql"

    def run_query(self, text, url, *arguments):
        """`<E>` in the text stands for the endpoint."""
        text = PREFIXES + text.replace("<E>", f"<{url}>")
        return weir("query", "--allow-remote", url, *arguments, "-", stdin=text)

    def results(self, *arguments):
        done = self.run_query(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def rows(self, *arguments):
        return sorted(rows(self.results(*arguments)))

    def assert_fails(self, done, status, *words):
        self.assertEqual(done.returncode, status, done.stderr)
        for word in words:
            self.assertIn(word, done.stderr.splitlines()[0])
