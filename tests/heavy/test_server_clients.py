"""Other people's clients, unchanged, against a running server."""

import json
import subprocess
from pathlib import Path

from tests.cli.support import EX, PREFIXES, counting
from tests.heavy.npm import node_modules
from tests.server.support import IN, ServerTest, url
from tests.support import weir

HERE = Path(__file__).parent
PACKAGES = ["@arces-wot/sepa-js@0.13.2", "@comunica/query-sparql@4.5.0"]


def run(*command, stdin=None):
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Clients(ServerTest):
    def python(self, *arguments):
        return json.loads(run("/usr/bin/python3", HERE / "python_clients.py", *arguments))

    def test_sepa_js(self):
        modules, port = node_modules("build-clients", *PACKAGES), str(self.serve().port)
        self.assertEqual(
            json.loads(run("env", f"NODE_PATH={modules}", "node", HERE / "sepa_client.js", port)),
            {
                "query": ["first"],
                "subscribed": ["first"],
                "added": ["second"],
                "removed": ["first"],
                "error": 400,
            },
        )

    def test_comunica_queries_updates_and_follows_linked_data(self):
        server = self.serve("--base", EX)
        comunica = node_modules("build-clients", *PACKAGES) / ".bin/comunica-sparql"
        run(comunica, f"sparql@{server.url}/sparql", PREFIXES + "INSERT DATA { :pond :depth 2 }")
        query = PREFIXES + "SELECT ?d { :pond :depth ?d }"
        for source in ["/sparql", "/pond", "/store?default"]:
            self.assertEqual(
                run(comunica, server.url + source, query, "-t", "text/csv").split(), ["d", "2"]
            )

    def test_sparql_wrapper(self):
        token = weir("token", "--tokens=tokens", "--rights=read,update", "me", cwd=self.folder)
        seen = self.python("SPARQLWrapper", self.serve("--tokens=tokens").url, token.stdout.strip())
        self.assertEqual(seen, {"xml": "é", "json": "é", "csv": ["v", "é"], "graph": ["é"]})

    def test_websockets(self):
        seen = self.python("websockets", self.serve().url)
        self.assertEqual(seen, {"events": 1, "value": "7", "closed": 1000})

    def test_curl_with_a_chunked_body_and_a_multi_line_get(self):
        server = self.serve("--retain", "keep")
        curl = ["curl", "--silent", "--show-error", "--fail-with-body"]
        target = server.url + url("/streams", stream=IN)
        answer = run(*curl, "-X", "POST", "-T", "-", target, stdin=PREFIXES + counting(5000))
        self.assertEqual(json.loads(answer)["events"], 5000)
        query = (
            PREFIXES + "# every line counts\nSELECT (MAX(?v) AS ?most)\n{ GRAPH ?e { :a :v ?v } }"
        )
        answer = run(
            *curl,
            "--get",
            "--data-urlencode",
            f"query={query}",
            "-d",
            "format=csv",
            server.url + "/sparql",
        )
        self.assertEqual(answer.split(), ["most", "4999"])
