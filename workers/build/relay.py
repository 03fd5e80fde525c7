"""Carries the connections that arrive at a listening socket to a port on this machine's loopback."""

import socket
import threading
from contextlib import suppress

MAX_CONNECTIONS = 64
READ_BYTES = 1 << 16


class Relay:
    """Connections past the limit wait their turn, so that a job cannot use up the runner's descriptors."""

    def __init__(self, door: socket.socket, port: int) -> None:
        self._door = door
        self._port = port
        self._room = threading.Semaphore(MAX_CONNECTIONS)
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        """Open connections end when either of their sides does."""
        self._door.shutdown(socket.SHUT_RDWR)
        self._room.release()
        self._acceptor.join()
        self._door.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while self._room.acquire():
                threading.Thread(target=self._carry, args=(self._door.accept()[0],), daemon=True).start()

    def _carry(self, inner: socket.socket) -> None:
        with inner, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as outer:
            answers = threading.Thread(target=_copy, args=(outer, inner), daemon=True)
            answers.start()
            _copy(inner, outer)
            answers.join()
        self._room.release()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(READ_BYTES):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
