"""A real nats-server with JetStream on loopback, and a client that is just enough for tests."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.cli.support import PATIENCE
from tests.loopback import reserve_port
from tests.server.support import wait_for
from tests.support import missing

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


class NatsServer:
    """Runs until the test ends. It keeps its port and its streams across stop and start."""

    def __init__(self, test, *arguments):
        if not NATS_SERVER:
            missing("nats-server")
        self.test, self.arguments, self.port = test, arguments, reserve_port()
        self.folder = Path(test.enterContext(tempfile.TemporaryDirectory()))
        self.start()
        test.addCleanup(self.stop, kill=True)
        self.url = f"nats://127.0.0.1:{self.port}"

    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        command = [NATS_SERVER, "-a", "127.0.0.1", "-p", str(self.port), "-js", "-sd", self.folder]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen([*command, *self.arguments], stderr=log)
        wait_for(lambda: "Server is ready" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()

    def stop(self, kill=False):
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait()

    def client(self):
        client = NatsClient(self.port)
        self.test.addCleanup(client.close)
        return client


class NatsClient:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.lines = self.socket.makefile("rb")
        self.lines.readline()
        self.messages = {}  # by subscription
        self.socket.sendall(b'CONNECT {"verbose":false}\r\n')
        self.subscribe(f"_INBOX.{id(self)}")

    def close(self):
        self.lines.close()
        self.socket.close()

    def step(self):
        """Takes one thing from the server, and returns its verb."""
        verb, *words = self.lines.readline().decode().split()
        assert verb != "-ERR", words
        if verb == "PING":
            self.socket.sendall(b"PONG\r\n")
        elif verb == "MSG":
            self.messages[words[1]].append(self.lines.read(int(words[-1]) + 2)[:-2])
        return verb

    def send(self, data):
        """Returns once the server has handled it."""
        self.socket.sendall(data + b"\r\nPING\r\n")
        while self.step() != "PONG":
            pass

    def subscribe(self, subject):
        self.messages[subject] = []
        self.send(f"SUB {subject} {subject}".encode())

    def publish(self, subject, text, reply=""):
        data = text.encode()
        self.send(f"PUB {subject} {reply} {len(data)}\r\n".encode() + data)

    def receive(self, subject):
        """The next message of that subscription."""
        while not self.messages[subject]:
            self.step()
        return self.messages[subject].pop(0)

    def request(self, subject, text=""):
        self.publish(subject, text, f"_INBOX.{id(self)}")
        return json.loads(self.receive(f"_INBOX.{id(self)}"))

    def jetstream(self, verb, **request):
        """As jetstream("STREAM.CREATE.in", name="in", subjects=["in.>"])."""
        answer = self.request(f"$JS.API.{verb}", json.dumps(request) if request else "")
        assert "error" not in answer, answer
        return answer
