"""A wrapper for the orchestrator's tests, with a switch for each fault and quirk that real ones have."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import faults
import planted
from routes import route
from switches import ON, note

HOARD: list[socket.socket] = []


def is_late_at_gate(folder: Path) -> bool:
    """The first request to come waits until the test opens the gate."""
    try:
        (folder / "reached").touch(exist_ok=False)
    except FileExistsError:
        return False
    while not (folder / "gate").exists():
        time.sleep(0.01)
    return True


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.0" if "no-keep-alive" in ON else "HTTP/1.1"
    disable_nagle_algorithm = True
    served = 0

    def answer(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        note(method=self.command, path=self.path, body=text, authorization=self.headers["Authorization"])
        try:
            self.send(*self.reply(text))
        except faults.Drip:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
            while True:
                self.wfile.write(b" ")
                time.sleep(0.1)
        except faults.Drop:
            self.close_connection = True
        self.served += 1
        self.close_connection |= "closes-connections" in ON and self.served >= 3

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def reply(self, text):
        if faults.GONE.is_set():
            return 502, "bad gateway"
        authorization = self.headers["Authorization"]
        if "token" in ON and authorization != f"Bearer {ON['token']}":
            return 401, {"error": "bad token"}
        if "leak" in ON and self.path.endswith("/peek"):
            return 400, {"error": f"refused {authorization}"}
        if "gate" in ON and self.path.endswith(ON["gate"]) and is_late_at_gate(Path(ON["gate-folder"])):
            return 504, {"error": "the call did not finish", "hung": True}
        if "cut-off" in ON:
            # Its calls back end at its own door, as they do inside a container.
            text = re.sub(r'"endpoint":"http://[^/]+(?=/[0-9a-f]{32}")', f'"endpoint":"{self.server.url}/lost', text)
        if self.path.startswith("/lost/"):
            raise faults.Drop
        if "hoards" in ON and (address := re.search(r'"endpoint":"http://([^:]+):(\d+)', text)):
            HOARD.extend(socket.create_connection(address.groups()) for _ in range(int(ON.pop("hoards"))))
        is_json = text and self.headers["Content-Type"] == "application/json"
        if "wants-json" in ON and self.command == "POST" and not is_json:
            return 415, "send JSON"
        path, body = [unquote(part) for part in self.path.split("/")[1:]], json.loads(text or "{}")
        planted.REQUEST.call_timeout = int(self.headers.get("X-Call-Timeout", 0))
        return planted.route(path, body) if "planted" in ON else route(self.command, path, body)

    def send(self, status, body):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def main():
    note(started=os.getpid(), tokens=[name for name in os.environ if "CONFORMANCE_TOKEN" in name])
    if "crash-at-start" in ON:
        sys.exit("the SDK cannot be loaded")
    if "child" in ON:
        note(started=subprocess.Popen(["sleep", "600"]).pid)
    if "stray" in ON:
        # An orphan in a session of its own, and its child.
        script = "(sleep 600 >&- & echo $!; exec sleep 600 >&-) & echo $!"
        shell = subprocess.run(["/bin/sh", "-c", script], start_new_session=True, stdout=subprocess.PIPE, env={})
        for stray in shell.stdout.split():
            note(started=int(stray))
    server, scheme = Server(("127.0.0.1", int(os.environ.get("PORT") or 0)), Handler), "http"
    if "tls" in ON:
        import ssl

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(ON["tls"])
        server.socket, scheme = tls.wrap_socket(server.socket, server_side=True), "https"
    server.url = f"{scheme}://127.0.0.1:{server.server_port}"
    if "never-starts" not in ON:
        print(server.url, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
