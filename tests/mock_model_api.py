"""Runs one command beside a loopback mock of four model APIs, and prints its outcome and the model requests.

Standard input has the plan: `command`, `cwd`, `env`, the `calls` that the model makes in turn, its final `answer`,
and `isolated` if this process is in a network namespace of its own. MOCK_URL in the command or the environment
stands for the mock's address.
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


def next_call(names):
    """A planned name is the end of one of the offered `names`, and stands for the shortest such."""
    name = min((name for name in names if plan["calls"] and name.endswith(plan["calls"][0][0])), key=len, default=None)
    return (name, plan["calls"].pop(0)[1]) if name else (None, None)


def anthropic_messages(request):
    name, arguments = next_call(tool["name"] for tool in request.get("tools", ()))
    start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": plan["answer"]}
    if name:
        start = {"type": "tool_use", "id": f"toolu_{len(requests)}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(requests)}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if name else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_responses(request):
    """Codex keeps a server's tools behind a search, so one of them is called unseen."""
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": plan["answer"]}]}
    if plan["calls"]:
        name, arguments = plan["calls"].pop(0)
        item = {"type": "function_call", "call_id": f"call_{len(requests)}", "name": name}
        item["arguments"] = json.dumps(arguments)
        if name.startswith(("memory_", "graph_")):
            item["namespace"] = "mcp__memgraph"
    response = {"id": f"response_{len(requests)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def openai_chat(request):
    name, arguments = next_call(tool.get("function", {}).get("name", "") for tool in request.get("tools", ()))
    delta = {"role": "assistant", "content": plan["answer"]}
    if name:
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": f"call_{len(requests)}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": f"chat_{len(requests)}", "object": "chat.completion.chunk", "model": request["model"]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if name else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [{**chunk, "choices": [{"index": 0, "delta": delta}]}, {**chunk, "choices": [end], "usage": usage}]


def gemini_content(request):
    offered = (function for tool in request.get("tools", ()) for function in tool.get("functionDeclarations", ()))
    name, arguments = next_call(function["name"] for function in offered)
    part = {"functionCall": {"name": name, "args": arguments}} if name else {"text": plan["answer"]}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {
    "/v1/messages": anthropic_messages,
    "/v1/responses": openai_responses,
    "/v1/chat/completions": openai_chat,
    ":streamGenerateContent": gemini_content,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        api = next((api for path, api in APIS.items() if self.path.partition("?")[0].endswith(path)), None)
        if not api:
            return self.send_error(404)
        requests.append(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(requests[-1]):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())
        if api is openai_chat:
            self.wfile.write(b"data: [DONE]\n\n")
        return None

    def log_message(self, *arguments):
        pass


if plan["isolated"]:
    import fcntl

    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    set_flags, up_and_running = 0x8914, 0x41
    fcntl.ioctl(socket.socket(), set_flags, struct.pack("16sH22x", b"lo", up_and_running))

server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}"
done = subprocess.run(
    [word.replace("MOCK_URL", url) for word in plan["command"]],
    cwd=plan["cwd"],
    env={name: value.replace("MOCK_URL", url) for name, value in plan["env"].items()},
    stdin=subprocess.DEVNULL,
    capture_output=True,
    text=True,
    timeout=240,
)
outcome = {"code": done.returncode, "output": done.stdout, "errors": done.stderr}
json.dump({**outcome, "requests": requests, "unmade": plan["calls"]}, sys.stdout)
