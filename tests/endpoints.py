"""A web server and a mail server on this machine, for notifications to reach."""

import email
import email.policy
import json
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler


class Web(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.gate.wait(30)
        refused = self.server.refuses and self.server.refuses.encode() in body
        status = 400 if refused else self.server.status
        self.server.paths.append(self.path)
        if status == 200:
            self.server.got.append(json.loads(body or "null"))
            self.server.arrived.set()
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Mail(socketserver.StreamRequestHandler):
    """It refuses any login, and mail for `nobody`."""

    def handle(self):
        self.wfile.write(b"220 here\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.got.append(email.message_from_bytes(text, policy=email.policy.default))
            answers = {b"EHLO": b"250-here\r\n250 AUTH PLAIN", b"AUTH": b"535 no", b"QUIT": b"221 "}
            usual = b"550 who?" if b"<nobody@" in line else b"250 fine"
            self.wfile.write(answers.get(verb, usual) + b"\r\n")


@contextmanager
def serving(handler=Web):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.got, server.paths, server.status, server.refuses = [], [], 200, ""
        server.gate, server.arrived = threading.Event(), threading.Event()
        server.gate.set()
        server.place = f"127.0.0.1:{server.server_address[1]}"
        server.url = f"http://{server.place}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.gate.set()
            server.shutdown()
