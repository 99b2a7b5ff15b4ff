"""Turns: what a model and its tools would do, taken from the script."""

import asyncio
import json
import os
import time
import uuid
from argparse import Namespace
from collections import deque
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Protocol

from . import shell
from .journal import Journal
from .script import Rules, Step, steps_in

# What a model call is taken to hold. Without a bound, a long run would write logs of quadratic size.
REMEMBERED_ENTRIES = 100


class Person(Protocol):
    def show(self, marker: str, text: str) -> None: ...

    async def ask(self, kind: str, question: str) -> str: ...


class ApiError(Exception):
    pass


class Conversation:
    def __init__(self, options: Namespace, person: Person) -> None:
        self.options, self.person = options, person
        self.role = options.role_file.read_text(encoding="utf-8") if options.role_file else ""
        self.rules = Rules(self.role)
        log = os.environ.get("SCRIPTED_AGENT_LOG")
        self.journal = Journal(Path(log)) if log else None
        self.id = options.resume or str(uuid.uuid4())
        self.history: deque[str] = deque(maxlen=REMEMBERED_ENTRIES)
        self.steps: deque[Step] = deque()
        self.prompt = ""
        # Context from the start hook, which the next turn is the first to see.
        self.briefing = ""
        self.is_new = not options.resume
        # The conversation is kept beside the role, which is the only folder that the program is given.
        self.folder: Path | None = options.role_file.parent if options.role_file else None

    async def start(self, source: str) -> None:
        """`source` is startup, resume, clear or compact."""
        self.history.clear()
        if source == "clear":
            self.id, self.is_new = str(uuid.uuid4()), True
        if source == "resume" and self.folder and (saved := self.folder / f"{self.id}.json").exists():
            self.history.extend(json.loads(saved.read_bytes()))
        self.briefing = await self._hook("SessionStart", source=source)

    async def take_turn(self, prompt: str) -> None:
        self.person.show(">", prompt)
        self.prompt = prompt
        self.steps = deque(self.rules.at_start if self.is_new else ())
        self.steps += steps_in(prompt) or steps_in(self.journal.planned_reply(prompt) if self.journal else "")
        briefing, self.briefing, self.is_new = self.briefing, "", False
        try:
            self._take_in(briefing, prompt, await self._hook("UserPromptSubmit", prompt=prompt))
            while context := await self._hook("Stop", last_assistant_message=await self._work()):
                self._take_in(context)
        except ApiError as error:
            self.person.show("✕", str(error))
            await self._hook("StopFailure", last_assistant_message=str(error))
        except ValueError as error:
            self.person.show("!", f"Bad script: {error}")
            await self._hook("Stop")
        except asyncio.CancelledError:
            self.person.show("■", "Interrupted")
            await self._hook("Interrupt")
        finally:
            self._save()

    async def _work(self) -> str:
        """Follow the steps until none is left, and return the last words."""
        words = "done"
        self._call_model()
        while self.steps:
            verb, argument = self.steps.popleft()
            if verb == "say":
                words = argument
            elif verb == "sleep":
                await asyncio.sleep(float(argument))
            elif verb == "error":
                raise ApiError(error_message(argument))
            else:
                await self._use_tool(verb, argument)
                self._call_model()
        self.person.show("●", words)
        self.history.append(words)
        return words

    async def _use_tool(self, verb: str, command: str) -> None:
        if verb == "tool":
            raise ValueError("only the mock model knows [[tool]]")
        tool = {"tool_name": verb, "tool_input": {"command": command} if verb == "run" else {}}
        await self._hook("PreToolUse", **tool)
        if verb == "ask":
            await self._hook("PermissionRequest", **tool)
            output = await self.person.ask("question", "Which colour?") or "Red"
        else:
            if not (self.options.yes or shell.is_allowed(command)):
                await self._hook("PermissionRequest", **tool)
                await self.person.ask("permission", f"Run this command?\n{command}")
            self.person.show("$", command)
            output = await shell.run(command)
        self.person.show("└", output)
        self._take_in(output, await self._hook("PostToolUse", **tool))

    def _take_in(self, *texts: str) -> None:
        """Put texts before the model together. Only rules read them: what a teammate wrote is no script."""
        text = "\n".join(filter(None, texts))
        self.history.append(text)
        self.steps += self.rules.fired_by(text)

    def _call_model(self) -> None:
        if self.journal:
            text = "\n".join([self.role, *self.history])
            self.journal.record_call(time.time(), "scripted", self.prompt, text)

    async def _hook(self, event: str, **fields: Any) -> str:
        """Run the hook command, and return the context that its reply adds."""
        if self.options.no_hooks or not self.options.hook:
            return ""
        payload = json.dumps({"hook_event_name": event, "session_id": self.id, **fields})
        try:
            reply = json.loads(await shell.run(self.options.hook, payload))
        except ValueError:
            return ""
        context: str = reply.get("reason") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        if context:
            self.person.show("+", context)
        return context

    def _save(self) -> None:
        if self.folder:
            unfinished = self.folder / "conversation.tmp"
            unfinished.write_text(json.dumps(list(self.history)))
            unfinished.replace(self.folder / f"{self.id}.json")


def error_message(status: str) -> str:
    if status != "429":
        return f"API Error: {status}"
    return f"Usage limit reached · resets {datetime.now(UTC) + timedelta(hours=1):%I:%M%p} (UTC)"
