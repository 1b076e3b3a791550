"""A server process on loopback, and just enough of a WebSocket client to load it."""

import json
import socket
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

from bench.harness import BenchError, Command


def frame(text: str) -> bytes:
    """With a mask of zeros, which the server must apply all the same."""
    payload = text.encode()
    if len(payload) < 126:
        return struct.pack("!BBI", 0x81, 0x80 | len(payload), 0) + payload
    if len(payload) < 65536:
        return struct.pack("!BBHI", 0x81, 0xFE, len(payload), 0) + payload
    return struct.pack("!BBQI", 0x81, 0xFF, len(payload), 0) + payload


def receive(connection: socket.socket) -> bytes:
    """One message, and not a byte more."""
    size = connection.recv(2, socket.MSG_WAITALL)[1]
    if size >= 126:
        size = int.from_bytes(connection.recv(2 if size == 126 else 8, socket.MSG_WAITALL))
    return connection.recv(size, socket.MSG_WAITALL)


@dataclass(frozen=True)
class Listener:
    port: int
    process: subprocess.Popen[str]

    def request(self, path: str) -> socket.socket:
        """Sends a GET that asks for an upgrade, which a route that has none ignores."""
        connection = socket.create_connection(("127.0.0.1", self.port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\n"
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        return connection

    def connect(self, path: str) -> socket.socket:
        connection = self.request(path)
        answer = connection.recv(4096)
        if not answer.startswith(b"HTTP/1.1 101") or not answer.endswith(b"\r\n\r\n"):
            raise BenchError(f"{path}: {answer!r}")
        return connection

    def subscribe(self, query: str) -> socket.socket:
        connection = self.connect("/subscribe")
        connection.sendall(frame(json.dumps({"subscribe": {"sparql": query}})))
        if b'"notification"' not in (answer := receive(connection)):
            raise BenchError(f"subscribing: {answer!r}")
        return connection

    def post(self, path: str) -> None:
        build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.port}{path}", b"").close()

    def metric(self, name: str) -> int:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{self.port}/metrics") as answer:
            lines = answer.read().decode().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"weir_{name} "))


@contextmanager
def listening(command: Command) -> Iterator[Listener]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            if not line.startswith("listening on"):
                raise BenchError(f"{command[0]} did not start")
            yield Listener(int(line.rpartition(":")[2]), process)
        finally:
            process.terminate()
