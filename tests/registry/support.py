"""Registries, providers and a proxy that keeps what passes, all on loopback."""

import http.client
import json
import subprocess
from http.server import ThreadingHTTPServer

from tests.cli.support import EX, PREFIXES, read_until
from tests.loopback import QuietHandler, serving
from tests.server.support import ServerTest, url
from tests.support import WEIR, weir

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def entry(name, classes="", properties="", streams=""):
    """Its endpoint is never called."""
    return {
        "endpoint": f"http://{name}.example.org/sparql",
        "classes": [EX + each for each in classes.split()],
        "properties": [EX + each for each in properties.split()],
        "streams": [EX + each for each in streams.split()],
    }


def register(registry, content, **parameters):
    path = url("/registry/entries", **parameters)
    return registry.succeed("POST", path, json.dumps(content), Content_Type="application/json").json


def entries(registry, **parameters):
    return registry.succeed("GET", url("/registry/find", **parameters)).json["entries"]


def names(registry, **parameters):
    found = entries(registry, **parameters)
    return sorted(each["endpoint"].removeprefix("http://").split(".")[0] for each in found)


def terms(found):
    """The terms of a list of entries, as short names."""
    kinds = ("classes", "properties", "streams")
    iris = {iri for each in found for kind in kinds for iri in each[kind]}
    return {iri.removeprefix(EX) for iri in iris - {TYPE}}


class Tap:
    """Passes requests on to a server, and keeps them."""

    def __init__(self, test, server):
        self.server = server
        requests = self.requests = []

        class Handler(QuietHandler):
            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                requests.append((self.command, self.path, dict(self.headers), body))
                connection = http.client.HTTPConnection("127.0.0.1", server.port)
                connection.request(self.command, self.path, body, dict(self.headers))
                response = connection.getresponse()
                answer = response.read()
                connection.close()
                self.send_response(response.status)
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)

            do_GET = do_POST = do_PUT = do_DELETE = relay

        proxy = test.enterContext(serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)))
        self.url = f"http://127.0.0.1:{proxy.server_port}"

    def count(self, method, path=""):
        return sum(each[0] == method and path in each[1] for each in self.requests)

    def cut_lease_short(self):
        """Of the entry that was last put, whose provider has died."""
        _, path, headers, _ = [each for each in self.requests if each[0] == "PUT"][-1]
        path = url(path.partition("?")[0], lease="1s")
        self.server.succeed("POST", path, Registry_Key=headers["Registry-Key"])


class RegistryTest(ServerTest):
    def data(self, turtle):
        return self.write("data.trig", PREFIXES + turtle)

    def command(self, registry, *arguments):
        done = weir("registry", *arguments, "--registry", registry.url, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def listed(self, registry, *arguments):
        lines = self.command(registry, "list", "--format", "jsonl", *arguments).splitlines()
        return [json.loads(line) for line in lines]

    def follow(self, registry, *arguments):
        """A function that gives the next line of 'weir registry find --follow'."""
        command = [WEIR, "registry", "find", "--follow", "--registry", registry.url, *arguments]
        process = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, cwd=self.folder)
        )
        self.addCleanup(process.terminate)
        return lambda: read_until(process.stdout.fileno(), b"\n").rstrip("\n")
