"""A relay on this computer that counts what crosses it, as an Ethernet would carry it. Linux."""

import select
import socket
import socketserver
import struct
import threading
from contextlib import suppress

SEGMENT = 1460  # bytes, as on Ethernet; the loopback's own are far larger
HEADERS = 66  # Ethernet, IP, and TCP with timestamps
CLOSING_SEGMENTS = 3  # which come after the count is read
SEGMENTS_AT = 136  # of tcpi_segs_out and tcpi_segs_in, in Linux's tcp_info


class Wire(socketserver.ThreadingTCPServer):
    """To a port of this computer."""

    def __init__(self, to_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, SEGMENT)
        self.to_port, self.url = to_port, f"http://127.0.0.1:{self.server_address[1]}"
        self._carried: list[int] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def total(self) -> int:
        """Bytes both ways, once every connection has ended. It takes no more after that."""
        self.shutdown()
        self.server_close()
        return sum(self._carried)


class _Relay(socketserver.BaseRequestHandler):
    server: Wire

    def handle(self) -> None:
        near, payload = self.request, 0
        with socket.create_connection(("127.0.0.1", self.server.to_port)) as far, suppress(OSError):
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(2**16):
                (far if ready is near else near).sendall(data)
                payload += len(data)
        info = near.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, SEGMENTS_AT + 8)
        segments = sum(struct.unpack_from("II", info, SEGMENTS_AT)) + CLOSING_SEGMENTS
        self.server._carried.append(payload + HEADERS * segments)
