"""Ports that no other test can take, and HTTP servers that stand in for other people's."""

import os
import socket
import threading
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

HELD_MAX = 200  # more than a test needs at once, and few enough descriptors for select()
held = deque()


def reserve_port():
    """It stays bound, so the system gives it to nobody else, also while its server is down.

    A server that sets SO_REUSEADDR can listen on it. Until one does, it refuses connections.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        held.append(holder.detach())
    if len(held) > HELD_MAX:
        os.close(held.popleft())
    return port


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    """Runs a server of socketserver's on a thread."""
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
