"""A server on a free port of loopback, for the length of one test."""

import http.client
import json
import re
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from tests.cli.support import EX, PATIENCE, PREFIXES, read_until
from tests.loopback import reserve_port
from tests.server.websocket import WebSocket
from tests.support import WEIR

IN = EX + "in"
HUNDRED = " ".join(map(str, range(100)))
PRODUCT = " ".join(f"VALUES ?{name} {{ {HUNDRED} }}" for name in "abcdef")
# A query that would run for hours in little memory.
ENDLESS = f"SELECT (COUNT(*) AS ?n) {{ {PRODUCT} FILTER(?a + ?b + ?c + ?d + ?e + ?f < 0) }}"


def url(path, **parameters):
    return f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path


def rows(results):
    """Each row of SPARQL JSON results as a tuple of its values, in the order of the head."""
    names = results["head"]["vars"]
    return [
        tuple(row[name]["value"].removeprefix(EX) for name in names if name in row)
        for row in results["results"]["bindings"]
    ]


def added(notification):
    return rows(notification["addedResults"])


def removed(notification):
    return rows(notification["removedResults"])


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def complaint(self):
        return self.json["error_description"]


class EventStream:
    def __init__(self, connection):
        self.connection = connection
        self.response = connection.getresponse()
        self.id = None

    def receive(self):
        """The next message, or None at the end."""
        while line := self.response.readline().decode():
            if line.startswith("id: "):
                self.id = line[4:].strip()
            if line.startswith("data: "):
                return json.loads(line[6:])
        return None

    def notification(self):
        return self.receive()["notification"]

    def drop(self):
        self.response.close()
        self.connection.close()


class Server:
    def __init__(self, arguments, folder, tls=None):
        self.clients = []
        self.log_file = tempfile.TemporaryFile("w+", dir=folder)  # noqa: SIM115
        self.process = subprocess.Popen(
            [WEIR, "serve", "--port", str(reserve_port()), *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=self.log_file,
            cwd=folder,
        )
        try:
            line = read_until(self.process.stdout.fileno(), b"\n")
        except AssertionError as failure:
            self.end(signal.SIGKILL)
            raise AssertionError(self.last_log) from failure
        self.url, port = re.fullmatch(r"listening on (\S+:(\d+))\n", line).groups()
        self.port = int(port)
        self.tls = tls
        self.headers = {}  # sent with every request

    def log(self):
        return Path(f"/proc/self/fd/{self.log_file.fileno()}").read_text()

    def end(self, number=None):
        """Waits for it to exit, after that signal if one is given, and returns its status."""
        if number:
            self.process.send_signal(number)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.wait()
            self.drop_clients()
            self.process.stdout.close()
            self.last_log = self.log()[-20000:]
            self.log_file.close()

    def kill(self):
        assert self.end(signal.SIGKILL) == -signal.SIGKILL, self.last_log

    def stop(self):
        """A test fails if its server does not stop cleanly, as it does under a sanitizer."""
        if not self.log_file.closed:
            self.drop_clients()
            assert self.end(signal.SIGTERM) == 0, self.last_log

    def drop_clients(self):
        for client in self.clients:
            client.drop()

    def socket(self, receive_buffer=None):
        plain = socket.socket()
        plain.settimeout(PATIENCE)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            plain.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        plain.connect(("127.0.0.1", self.port))
        return self.tls.wrap_socket(plain, server_hostname="127.0.0.1") if self.tls else plain

    def begin(self, method, path, body=None, headers=None, receive_buffer=None):
        """Sends a request, and returns the connection."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.sock = self.socket(receive_buffer)
        body = body.encode() if isinstance(body, str) else body
        connection.request(method, path, body, {**self.headers, **(headers or {})})
        return connection

    def request(self, method, path, body=None, **headers):
        """Headers are given as Content_Type=…"""
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection = self.begin(method, path, body, named)
        try:
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def succeed(self, method, path, body=None, **headers):
        answer = self.request(method, path, body, **headers)
        assert answer.status // 100 == 2, (answer.status, answer.text)
        return answer

    def update(self, text):
        self.succeed("POST", "/update", PREFIXES + text, Content_Type="application/sparql-update")

    def select(self, text):
        return rows(self.succeed("GET", url("/sparql", query=PREFIXES + text)).json)

    def put(self, name, text):
        return self.succeed("PUT", f"/queries/{name}", PREFIXES + text)

    def publish(self, events, stream=IN, **parameters):
        path = url("/streams", stream=stream, **parameters)
        return self.succeed("POST", path, PREFIXES + events, Content_Type="application/trig").json

    def metric(self, name):
        text = self.succeed("GET", "/metrics").text
        return int(re.search(rf"^weir_{re.escape(name)} (\d+)$", text, re.MULTILINE)[1])

    def connect(self, path="/subscribe", receive_buffer=None, early=b"", **headers):
        fields = {"Host": f"127.0.0.1:{self.port}", **self.headers, **headers}
        self.clients.append(WebSocket(self.socket(receive_buffer), path, fields, early))
        return self.clients[-1]

    def publisher(self, stream=IN, **parameters):
        return self.connect(url("/publish", stream=stream, **parameters))

    def subscribe(self, text, **members):
        """A new socket, and its first notification."""
        client = self.connect()
        return client, client.subscribe(sparql=PREFIXES + text, **members)

    def events(self, path, last=None, receive_buffer=None):
        headers = {"Accept": "text/event-stream", **({"Last-Event-ID": last} if last else {})}
        self.clients.append(EventStream(self.begin("GET", path, None, headers, receive_buffer)))
        return self.clients[-1]


class ServerTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def serve(self, *arguments, tls=None):
        server = Server(arguments, self.folder, tls)
        self.addCleanup(server.stop)
        return server

    def certify(self, name="weir", address="127.0.0.1"):
        """Writes NAME.crt, which signs itself, and NAME.key. Returns a context that trusts it."""
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
        command += f" /CN={name} -keyout {name}.key -out {name}.crt"
        command += f" -addext subjectAltName=IP:{address}"
        subprocess.run(command.split(), cwd=self.folder, check=True, capture_output=True)
        return ssl.create_default_context(cafile=self.folder / f"{name}.crt")

    def refused(self, answer, status, text=""):
        self.assertEqual(answer.status, status, answer.text)
        self.assertEqual(answer.json["status_code"], status)
        self.assertIn(text, answer.complaint)
