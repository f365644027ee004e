"""`serve` prints the loopback URL of a service that takes 50 ms a call. `fetch URL` gets its tables in turn.

The dataset `d` has 1,000 tables, and `empty` has none. Changes are acknowledged and forgotten.
"""

import http.client
import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TABLES = [f"t{n}" for n in range(1, 1001)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = self.path.split("?")[0]
        if "/empty/tables/" in path:
            self.answer(404, {"error": {"errors": [{"reason": "notFound"}], "message": "Not found"}})
        elif path.endswith("/tables"):
            names = [] if "/empty/" in path else TABLES
            self.answer(200, {"tables": [{"tableReference": {"tableId": name}} for name in names]})
        else:
            self.answer(200, {"schema": {"fields": [{"name": "id", "type": "INTEGER"}]}})

    def do_POST(self):
        self.answer(200, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    do_PATCH = do_POST

    def answer(self, status, answer):
        time.sleep(0.05)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if sys.argv[1] == "serve":
    server = Server(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
else:
    connection = http.client.HTTPConnection(sys.argv[2].removeprefix("http://"))
    for name in TABLES:
        connection.request("GET", f"/bigquery/v2/projects/p/datasets/d/tables/{name}")
        connection.getresponse().read()
