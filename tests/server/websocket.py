"""A plain WebSocket client (RFC 6455) that reads only when it is told to."""

import base64
import hashlib
import json
import os
import struct

TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
KEY = base64.b64encode(b"sixteen bytes...").decode()
ACCEPT = base64.b64encode(
    hashlib.sha1(f"{KEY}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
).decode()


class RefusedError(Exception):
    """The handshake was answered with this status."""


class ClosedError(Exception):
    """With the peer's code, or None if it sent none."""


def frame(payload, opcode=TEXT, final=True):
    size = len(payload)
    if size < 126:
        length = bytes([0x80 | size])
    else:
        length = struct.pack("!BH", 0xFE, size) if size < 65536 else struct.pack("!BQ", 0xFF, size)
    mask = os.urandom(4)
    masked = int.from_bytes(payload) ^ int.from_bytes((mask * (size // 4 + 1))[:size])
    return bytes([0x80 * final | opcode]) + length + mask + masked.to_bytes(size)


class WebSocket:
    def __init__(self, connection, path, headers, early=b""):
        self.connection = connection
        self.input = connection.makefile("rb")
        fields = {
            "Upgrade": "websocket",
            "Connection": "Upgrade",
            "Sec-WebSocket-Key": KEY,
            "Sec-WebSocket-Version": "13",
            **headers,
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        connection.sendall(f"GET {path} HTTP/1.1\r\n{head}\r\n".encode() + early)
        status = int(self.input.readline().split()[1])
        answer = b"".join(iter(self.input.readline, b"\r\n")).decode()
        if status != 101:
            self.drop()
            raise RefusedError(status)
        assert f"Sec-WebSocket-Accept: {ACCEPT}\r\n" in answer, answer

    def send(self, message):
        if isinstance(message, dict):
            message = json.dumps(message)
        is_text = isinstance(message, str)
        self.connection.sendall(frame(message.encode()) if is_text else frame(message, BINARY))

    def receive_frame(self):
        head = self.input.read(2)
        if len(head) < 2:
            raise ClosedError(None)
        size = head[1]
        if size >= 126:
            size = int.from_bytes(self.input.read(2 if size == 126 else 8))
        payload = self.input.read(size)
        if head[0] & 15 == CLOSE:
            raise ClosedError(int.from_bytes(payload[:2]))
        return head[0] & 15, payload

    def receive(self):
        opcode, payload = self.receive_frame()
        while opcode == PING:
            self.connection.sendall(frame(payload, PONG))
            opcode, payload = self.receive_frame()
        assert opcode == TEXT, opcode
        return json.loads(payload.decode())

    def ask(self, message):
        self.send(message)
        return self.receive()

    def notification(self):
        message = self.receive()
        assert "notification" in message, message
        return message["notification"]

    def subscribe(self, **members):
        self.send({"subscribe": members})
        return self.notification()

    def drop(self):
        """Goes without a word, as a lost connection does."""
        self.input.close()
        self.connection.close()
