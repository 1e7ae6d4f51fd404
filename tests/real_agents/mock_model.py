"""A scripted model that speaks the protocols of all four agents, and records their requests.

A step of the script is a text, or a `[tool, arguments]` pair for a call.
"""

import json
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8099


class MockModel(ThreadingHTTPServer):
    """`aside` answers requests for a title or a summary. `tokens` is the first size reported."""

    def __init__(self, steps, aside, tokens):
        super().__init__(("127.0.0.1", PORT), _Handler)
        self.steps, self.aside, self.tokens = steps, aside, tokens
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        model, path = self.server, self.path
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if "count" in path:
            return self._send("application/json", '{"input_tokens": 9, "totalTokens": 9}')
        is_aside = (
            "format" in body.get("text", {}) if "responses" in path else not body.get("tools")
        )
        model.requests.append({"aside": is_aside, "body": body})
        step = model.aside if is_aside else model.steps.pop(0) if model.steps else "Done."
        tokens, model.tokens = (9, model.tokens) if is_aside else (model.tokens, 9)
        if ":generateContent" in path:
            return self._send("application/json", json.dumps(_gemini(step, "", tokens)[0]))
        speak = next(speak for sign, speak in _PROTOCOLS.items() if sign in path)
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
            for event in speak(step, uuid.uuid4().hex[:20], tokens)
        ]
        lines += ["data: [DONE]"] if speak is _chat else []
        return self._send("text/event-stream", "\n\n".join([*lines, ""]))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


def _anthropic(step, key, tokens):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": "mock"}
    message |= {"content": [], "usage": {"input_tokens": tokens, "output_tokens": 1}}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]


def _responses(step, key, tokens):
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{key}", "content": content}
    else:
        item = {"type": "custom_tool_call", "name": step[0], "call_id": key, "input": step[1]}
    usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    return [
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    ]


def _gemini(step, key, tokens):
    is_text = isinstance(step, str)
    part = {"text": step} if is_text else {"functionCall": {"name": step[0], "args": step[1]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": tokens}}]


def _chat(step, key, tokens):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": key, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": tokens, "completion_tokens": 0, "total_tokens": tokens}
    return [
        {"id": key, "choices": [{"index": 0, "delta": delta}]},
        {
            "id": key,
            "choices": [{"index": 0, "delta": {}, "finish_reason": reason}],
            "usage": usage,
        },
    ]


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "GenerateContent": _gemini,
    "/chat/completions": _chat,
}
