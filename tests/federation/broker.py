"""A broker that speaks SPARQL 1.1 Subscribe as SEPA does, and sends what a test tells it to."""

import base64
import hashlib
import http.client
import json
import queue
import socket
import struct
import threading
from contextlib import closing, suppress

from tests.cli.support import EX, PATIENCE
from tests.server.websocket import CLOSE, PING, PONG, TEXT


def bindings(rows):
    """Of ?s, an IRI, and ?v, a string. SEPA leaves an empty table empty."""
    terms = [
        {"s": {"type": "uri", "value": EX + s}, "v": {"type": "literal", "value": v}}
        for s, v in rows
    ]
    return {"head": {"vars": ["s", "v"]}, "results": {"bindings": terms}} if rows else {}


def frame(payload, opcode=TEXT, final=True):
    size = len(payload)
    length = bytes([size]) if size < 126 else struct.pack("!BQ", 127, size)
    return bytes([0x80 * final | opcode]) + length + payload


class Peer:
    def __init__(self, connection):
        self.connection = connection
        connection.settimeout(PATIENCE)
        self.input = connection.makefile("rb")
        self.path = self.input.readline().split()[1].decode()
        self.headers = dict(http.client.parse_headers(self.input))
        self.sequence = 0

    def write(self, data):
        self.connection.sendall(data)

    def shake_hands(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        proof = base64.b64encode(hashlib.sha1(key.encode()).digest())
        self.write(b"HTTP/1.1 101 Go on\r\nsec-websocket-accept: " + proof + b"\r\n\r\n")
        self.request = self.receive()["subscribe"]
        return self

    def receive_frame(self):
        first, size = self.input.read(2)
        assert size & 0x80, "a client masks its frames"
        size &= 0x7F
        if size >= 126:
            size = int.from_bytes(self.input.read(2 if size == 126 else 8))
        mask, payload = self.input.read(4), self.input.read(size)
        return first & 15, bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload))

    def receive(self):
        while True:
            opcode, payload = self.receive_frame()
            assert opcode != CLOSE
            if opcode not in (PING, PONG):
                return json.loads(payload)

    def text(self, added=(), removed=()):
        members = {"addedResults": bindings(added), "removedResults": bindings(removed)}
        self.sequence += 1
        members |= {"spuid": "sepa://spuid/1", "sequence": self.sequence - 1}
        return json.dumps({"notification": members}).encode()

    def notify(self, added=(), removed=()):
        self.write(frame(self.text(added, removed)))

    def close(self):
        self.input.close()
        self.connection.close()


class Broker:
    def __init__(self, test, treat=None):
        """`treat` is called with each subscriber. Without it, the test accepts them itself."""
        self.test, self.treat = test, treat
        self.listener = socket.create_server(("127.0.0.1", 0))
        port = self.listener.getsockname()[1]
        self.url = f"ws://127.0.0.1:{port}/subscribe"
        self.connections = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()
        test.addCleanup(self.close)

    def listen(self):
        with suppress(OSError):
            while True:
                (self.serve if self.treat else self.connections.put)(self.listener.accept()[0])

    def serve(self, connection):
        """Until the client hangs up, which one with little patience may do at any point."""
        hung_up = suppress(OSError, LookupError, ValueError)
        with connection, hung_up, closing(Peer(connection)) as peer:
            self.treat(peer.shake_hands())
            peer.input.read()

    def accept(self):
        """The next client, whose request for a WebSocket has been read."""
        peer = Peer(self.connections.get(timeout=PATIENCE))
        self.test.addCleanup(peer.close)
        return peer

    def subscriber(self):
        return self.accept().shake_hands()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        while not self.connections.empty():
            self.connections.get().close()
