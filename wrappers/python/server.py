"""Serves the wrapper protocol over the `absmartly` package."""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from replies import Fault, failure
from routes import Wrapper

DEFAULT_CALL_TIMEOUT_MS = 5000


class Server(ThreadingTCPServer):
    """Not `HTTPServer`, which looks its own name up in DNS before it listens."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, host: str, port: int) -> None:
        super().__init__((host, port), Handler)
        self.port = self.server_address[1]
        self.wrapper = Wrapper(f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{self.port}")


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self) -> None:
        try:
            status, reply = self.answer()
            body = encode(reply)
        except Exception as error:
            status, reply = failure(error)
            body = encode(reply)
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        self.wfile.write(head.encode() + body)

    def answer(self) -> tuple[int, object]:
        if "Transfer-Encoding" in self.headers:
            self.close_connection = True
            raise Fault("a request body needs a Content-Length")
        params = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if not isinstance(params, dict):
            raise Fault("the body is not a JSON object")
        timeout = float(self.headers.get("X-Call-Timeout", DEFAULT_CALL_TIMEOUT_MS)) / 1000
        return self.server.wrapper.route(self.command, self.path.partition("?")[0], params, timeout)

    do_GET = do_POST = do_PUT = do_DELETE = respond


def encode(reply: object) -> bytes:
    try:
        return json.dumps(reply, separators=(",", ":"), allow_nan=False).encode()
    except ValueError:
        # The SDK can return NaN and infinities, which JSON can carry only as text.
        return encode(json.loads(json.dumps(reply), parse_constant=str))


def exit_when_stdin_closes() -> None:
    sys.stdin.buffer.read()
    # An orderly exit would wait for the SDK's timers and for stuck calls.
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Parsing makes many short-lived objects, and by default every 700 of them start a collection.
    gc.freeze()
    gc.set_threshold(20_000)
    host = os.environ.get("HOST", "127.0.0.1")
    server = Server(host, int(os.environ.get("PORT", "0")))
    print(f"http://{host}:{server.port}", flush=True)
    # The SDK prints some errors, and nothing need be reading stdout any more.
    sys.stdout = sys.stderr
    if os.environ.get("IGNORE_STDIN") != "1":
        threading.Thread(target=exit_when_stdin_closes).start()
    server.serve_forever()


if __name__ == "__main__":
    main()
