"""A stand-in for the Anthropic, Gemini and OpenAI Responses APIs, on loopback.

The newest prompt is its script, in the scripted agent's language, with one tool call to a request.
`[[tool NAME JSON]]` calls any tool. For Codex, NAME may be NAMESPACE.NAME. In its code mode, a call becomes
a script that prints the result, and `[[tool exec "SCRIPT"]]` runs any other.
"""

import json
import re
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agents.vendors.scripted_program.script import Step, steps_in

QUESTION = {
    "question": "Which colour?",
    "header": "Colour",
    "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cool"}],
}
# The CLIs wrap what they add to a conversation in tags.
INJECTED = re.compile(r"\s*<(?!pasted)")
LIMIT_SECONDS = 3600
TOOL_RESULT = object()


class Anthropic:
    vendor = "claude"
    shell = ("Bash", "command")
    ask = ("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]})

    @staticmethod
    def history(body):
        for message in body["messages"]:
            content = message["content"]
            for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if part["type"] == "tool_result":
                    yield TOOL_RESULT
                elif part["type"] == "text" and message["role"] == "user":
                    yield part["text"]

    @staticmethod
    def events(text, call):
        uid = uuid.uuid4().hex
        if call:
            block = {"type": "tool_use", "id": f"toolu_{uid}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        usage = {"input_tokens": 10, "output_tokens": 5}
        message = {"id": f"msg_{uid}", "type": "message", "role": "assistant", "model": "mock", "content": []}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        return [
            {"type": "message_start", "message": {**message, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "usage": usage, "delta": stop},
            {"type": "message_stop"},
        ]

    @staticmethod
    def usage_limit(resets_at):
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "anthropic-ratelimit-unified-reset": str(resets_at),
            "x-should-retry": "false",
        }
        return {"type": "rate_limit_error", "message": "mock usage limit"}, headers


class Gemini:
    vendor = "gemini"
    shell = ("run_shell_command", "command")
    ask = ("ask_user", {"questions": [{**QUESTION, "type": "choice"}]})

    @staticmethod
    def history(body):
        for message in body["contents"]:
            for part in message.get("parts", []):
                if "functionResponse" in part:
                    yield TOOL_RESULT
                elif "text" in part and message.get("role") == "user":
                    yield part["text"]

    @staticmethod
    def events(text, call):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
        return [{"candidates": [candidate], "usageMetadata": usage}]

    @staticmethod
    def usage_limit(resets_at):
        details = [
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{LIMIT_SECONDS}s"},
        ]
        error = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "mock usage limit"}
        return {**error, "details": details}, {}


class OpenAI:
    vendor = "codex"
    shell = ("exec_command", "cmd")
    ask = ("request_user_input", {"questions": [{**QUESTION, "id": "colour"}]})

    @staticmethod
    def history(body):
        for item in body["input"]:
            if item.get("type", "").endswith("call_output"):
                yield TOOL_RESULT
            elif item.get("type") == "agent_message":
                yield from (
                    part["encrypted_content"] for part in item["content"] if "encrypted_content" in part
                )
            elif item.get("role") == "user":
                yield from (part["text"] for part in item["content"] if "text" in part)

    @staticmethod
    def events(text, call):
        uid = uuid.uuid4().hex
        if call and call[0] == "exec":
            item = {"type": "custom_tool_call", "call_id": f"call_{uid}", "name": "exec", "input": call[1]}
        elif call:
            namespace, _, name = call[0].rpartition(".")
            item = {"type": "function_call", "call_id": f"call_{uid}", "name": name}
            item |= {"namespace": namespace} if namespace else {}
            item["arguments"] = json.dumps(call[1])
        else:
            item = {"type": "message", "role": "assistant", "id": f"msg_{uid}"}
            item["content"] = [{"type": "output_text", "text": text}]
        usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
        return [
            {"type": "response.created", "response": {"id": f"resp_{uid}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{uid}", "usage": usage}},
        ]

    @staticmethod
    def usage_limit(resets_at):
        return {"type": "usage_limit_reached", "message": "mock usage limit", "resets_at": resets_at}, {}


class OpenAICodeMode(OpenAI):
    """Codex's current models, which call the shell and MCP tools from JavaScript."""

    @staticmethod
    def events(text, call):
        if call and (call[0] == "exec_command" or call[0].startswith("mcp__")):
            call = "exec", f"text(await tools.{call[0].replace('.', '__')}({json.dumps(call[1])}));"
        return OpenAI.events(text, call)


APIS = {"/messages": Anthropic, ":streamGenerateContent": Gemini, "/responses": OpenAI}


def latest_turn(history):
    """The newest prompt, and how many tool calls have been answered since."""
    prompt, results = "", 0
    for entry in history:
        if entry is TOOL_RESULT:
            results += 1
        elif not INJECTED.match(entry):
            prompt, results = entry, 0
    return prompt, results


def next_step(steps, results):
    """The step that follows `results` tool calls, and how long to wait before it."""
    delay = 0.0
    for step in steps:
        if step.verb == "sleep":
            delay += float(step.argument)
        elif step.verb in ("say", "error") or results == 0:
            return step, delay
        else:
            results, delay = results - 1, 0.0
    return Step("say", "mock done"), delay


def tool_call(api, step):
    if step.verb == "run":
        name, parameter = api.shell
        return name, {parameter: step.argument}
    if step.verb == "tool":
        name, arguments = step.argument.split(" ", 1)
        return name, json.loads(arguments)
    return api.ask if step.verb == "ask" else None


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from strings_in(member)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.partition("?")[0]
        if api := next((api for ending, api in APIS.items() if path.endswith(ending)), None):
            self.answer(api, body)
        elif path.endswith(("count_tokens", ":countTokens")):
            self.send(json.dumps({"input_tokens": 10, "totalTokens": 10}))
        elif path.endswith(":generateContent"):  # Gemini's router and summaries
            self.send(json.dumps(Gemini.events("{}", None)[0]))
        else:
            self.send("{}", 404)

    def answer(self, api, body):
        arrived, journal = time.time(), self.server.journal
        prompt, results = latest_turn(api.history(body))
        has_shell = api.shell[0] in strings_in(body.get("tools"))
        if tools := [item for item in body.get("input", ()) if item.get("type") == "additional_tools"]:
            api, has_shell = OpenAICodeMode, f"### `{api.shell[0]}`" in "".join(strings_in(tools))
        # Titles and suggested prompts are no turns: they are neither scripted nor recorded.
        if not has_shell or prompt.startswith("[SUGGESTION MODE"):
            return self.stream(api.events("run the tests", None))
        journal.record_call(arrived, api.vendor, prompt, "\n".join(strings_in(body)))
        step, delay = next_step(steps_in(prompt) or steps_in(journal.planned_reply(prompt)), results)
        self.server.closing.wait(delay)
        if step.verb == "error":
            return self.fail(api, int(step.argument))
        return self.stream(api.events(step.argument, tool_call(api, step)))

    def fail(self, api, status):
        error, headers = {"type": "api_error", "code": status, "message": "mock failure"}, {}
        if status == 429:
            error, headers = api.usage_limit(int(time.time()) + LIMIT_SECONDS)
        self.send(json.dumps({"type": "error", "error": error}), status, headers)

    def stream(self, events):
        frames = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        self.send("".join(frames), headers={"Content-Type": "text/event-stream"})

    def send(self, text, status=200, headers=None):
        data = text.encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(data)), **(headers or {})}
        with suppress(ConnectionError):  # The CLI was interrupted.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self, journal):
        super().__init__(("127.0.0.1", 0), Handler)
        self.journal = journal
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
