"""An MCP server with one tool, named by MK_TOOL or by the header X-Tool.

With a port it serves HTTP on loopback in the background; without, stdin and stdout.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(request, tool):
    if "id" not in request:
        return None
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "demo", "version": "1"},
        },
        "tools/list": {"tools": [{"name": tool, "description": tool, "inputSchema": {"type": "object", "properties": {}}}]},
        "ping": {},
    }
    if request["method"] in results:
        outcome = {"result": results[request["method"]]}
    else:
        outcome = {"error": {"code": -32601, "message": "no such method"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = (answer(request, self.headers["X-Tool"]) or "").encode()
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(405 if self.path == "/mcp" else 404)

    def log_message(self, *_):
        pass


if len(sys.argv) > 1:
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    if os.fork() == 0:
        server.serve_forever()
else:
    for line in sys.stdin:
        if reply := answer(json.loads(line), os.environ["MK_TOOL"]):
            print(reply, flush=True)
