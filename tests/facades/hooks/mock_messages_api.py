"""Runs one command beside a loopback mock of the Messages API, and prints its outcome and the model requests.

Standard input has the plan: `command`, `cwd`, `env`, the `calls` that the model makes in turn, and `isolated`
if this process is in a network namespace of its own.
"""

import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

plan = json.load(sys.stdin)
requests = []


def next_block(request):
    if plan["calls"]:
        suffix, arguments = plan["calls"][0]
        if name := next((tool["name"] for tool in request.get("tools", ()) if tool["name"].endswith(suffix)), None):
            del plan["calls"][0]
            start = {"type": "tool_use", "id": f"toolu_{len(requests)}", "name": name, "input": {}}
            return start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
    return {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn"


class Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        requests.append(request)
        start, delta, reason = next_block(request)
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(requests)}", "type": "message", "role": "assistant", "model": request["model"]}
        events = {
            "message_start": {"message": {**message, "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": start},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, data in events.items():
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n".encode())
        return None

    def log_message(self, *arguments):
        pass


if plan["isolated"]:
    import fcntl

    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    set_flags, up_and_running = 0x8914, 0x41
    fcntl.ioctl(socket.socket(), set_flags, struct.pack("16sH22x", b"lo", up_and_running))

server = ThreadingHTTPServer(("127.0.0.1", 0), Messages)
threading.Thread(target=server.serve_forever, daemon=True).start()
environment = plan["env"] | {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
done = subprocess.run(
    plan["command"],
    cwd=plan["cwd"],
    env=environment,
    stdin=subprocess.DEVNULL,
    capture_output=True,
    text=True,
    timeout=240,
)
json.dump(
    {"code": done.returncode, "output": done.stdout + done.stderr, "requests": requests, "unmade": plan["calls"]},
    sys.stdout,
)
