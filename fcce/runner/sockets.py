"""Adapters for servers that speak over TCP. A subclass writes only the encoding and the decoding."""

import selectors
import socket
import time
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress

from fcce.runner.adapters import Data

_CHUNK = 1 << 16
_PATIENCE = 5
"""Seconds, to connect or to send."""


class TcpAdapter(ABC):
    """Each point has a connection of its own, which its first input opens, and a reset closes."""

    address: tuple[str, int]

    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._sockets: dict[str, socket.socket] = {}
        self._outputs = deque[Data]()

    @abstractmethod
    def encode(self, message: Data) -> bytes | None:
        """The bytes of an input. None closes its point's connection instead."""

    @abstractmethod
    def decode(self, point: str, buffer: bytearray) -> Data | None:
        """Delete one whole output from the front of the buffer, and give it. None if there is none yet."""

    def closed(self, point: str) -> Data | None:
        """The output that stands for the server's closing of a connection, if there is one."""
        return None

    def reset(self) -> None:
        self.close()
        self._outputs.clear()

    def close(self) -> None:
        for point in list(self._sockets):
            self._disconnect(point)

    def send(self, message: Data) -> None:
        point = message["point"]
        if (data := self.encode(message)) is None:
            self._disconnect(point)
            return
        if point not in self._sockets:
            self._sockets[point] = connection = socket.create_connection(self.address, _PATIENCE)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._selector.register(connection, selectors.EVENT_READ, (point, bytearray()))
        with suppress(ConnectionError):  # The input crossed the server's closing, which `receive` will show.
            self._sockets[point].sendall(data)

    def receive(self, timeout: float) -> Data | None:
        deadline = time.monotonic() + timeout
        while not self._outputs and self._sockets:
            for key, _ in self._selector.select(max(0, deadline - time.monotonic())):
                self._read(*key.data)
            if time.monotonic() >= deadline:
                break
        return self._outputs.popleft() if self._outputs else None

    def _read(self, point: str, buffer: bytearray) -> None:
        chunk = b""
        with suppress(ConnectionError):
            chunk = self._sockets[point].recv(_CHUNK)
        buffer += chunk
        while buffer and (output := self.decode(point, buffer)):
            self._outputs.append({"point": point} | output)
        if not chunk:
            self._disconnect(point)
            if buffer:
                raise ConnectionError(
                    f"{point} was closed in the middle of a message: {bytes(buffer[:60])!r}"
                )
            if output := self.closed(point):
                self._outputs.append({"point": point} | output)

    def _disconnect(self, point: str) -> None:
        if connection := self._sockets.pop(point, None):
            self._selector.unregister(connection)
            connection.close()


class LineAdapter(TcpAdapter):
    """For a protocol with a line of UTF-8 for each message. Lines may end in CRLF or LF."""

    newline = "\r\n"

    @abstractmethod
    def encode_line(self, message: Data) -> str | None: ...

    @abstractmethod
    def decode_line(self, point: str, line: str) -> Data: ...

    def encode(self, message: Data) -> bytes | None:
        line = self.encode_line(message)
        return None if line is None else (line + self.newline).encode()

    def decode(self, point: str, buffer: bytearray) -> Data | None:
        line, end, _ = buffer.partition(b"\n")
        if not end:
            return None
        del buffer[: len(line) + 1]
        return self.decode_line(point, line.removesuffix(b"\r").decode())
