"""The input box, dialogs and slash commands."""

import asyncio
import signal
import sys
from argparse import Namespace
from contextlib import suppress

from .conversation import Conversation
from .options import parse_options
from .terminal import BACKSPACE, CTRL_C, CTRL_U, ENTER, ESCAPE, Display, Key, full_screen, keys

HINTS = {
    "idle": "no model, only a script · /clear /compact /exit",
    "working": "Esc interrupts",
    "permission": "Enter approves, Esc denies",
    "question": "Enter answers, Esc cancels",
}


class App:
    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.conversation = Conversation(options, self)
        self.display = Display()
        self.state = "working"
        self.draft = self.question = self.reply = ""
        self.answered = asyncio.Event()
        self.prompts: asyncio.Queue[str] = asyncio.Queue()
        self.turn: asyncio.Task[None] | None = None

    async def run(self) -> None:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        loop.add_signal_handler(signal.SIGWINCH, self._draw)
        for number in (signal.SIGHUP, signal.SIGTERM):
            loop.add_signal_handler(number, ended.set)
        if self.options.prompt:
            self.prompts.put_nowait(self.options.prompt)
        jobs = [asyncio.create_task(job) for job in (self._read_keys(), self._take_turns(), ended.wait())]
        finished, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        finished.pop().result()

    def show(self, marker: str, text: str) -> None:
        self.display.transcript.append((marker, text))
        self._draw()

    async def ask(self, kind: str, question: str) -> str:
        self.question, self.reply = question, ""
        self.answered.clear()
        self._become(kind)
        try:
            await self.answered.wait()
        finally:
            self._become("working")
        return self.reply

    async def _take_turns(self) -> None:
        self._draw()
        await self.conversation.start("resume" if self.options.resume else "startup")
        while True:
            if self.prompts.empty():
                self._become("idle")
            prompt = await self.prompts.get()
            self._become("working")
            if prompt in ("/clear", "/compact"):
                self.display.transcript.clear()
                await self.conversation.start(prompt[1:])
            else:
                self.turn = asyncio.create_task(self.conversation.take_turn(prompt))
                # Unlike awaiting the turn, this keeps its cancellation apart from ours.
                await asyncio.wait([self.turn])
                if not self.turn.cancelled():
                    self.turn.result()

    async def _read_keys(self) -> None:
        async for key in keys():
            if key == Key(CTRL_C) or (key == Key(ENTER) and self.draft.strip() == "/exit"):
                return
            self._press(key)
            self._draw()

    def _press(self, key: Key) -> None:
        if key == Key(ESCAPE):
            if self.turn:
                self.turn.cancel()
        elif not self._in_dialog and key == Key(ENTER):
            if self.draft.strip():
                self.prompts.put_nowait(self.draft.strip())
                self.draft, self.state = "", "working"
        elif not self._in_dialog:
            self.draft = edited(self.draft, key)
        elif key == Key(ENTER):
            self.answered.set()
        elif self.state == "question":
            self.reply = edited(self.reply, key)

    @property
    def _in_dialog(self) -> bool:
        return self.state in ("permission", "question")

    def _become(self, state: str) -> None:
        self.state = state
        self._draw()

    def _draw(self) -> None:
        marker, panel = ("?", f"{self.question}\n{self.reply}") if self._in_dialog else (">", self.draft)
        with suppress(OSError):  # The terminal has gone, and the hang-up is on its way.
            self.display.draw(marker, panel, f"{self.state} · {HINTS[self.state]}")


def edited(text: str, key: Key) -> str:
    if key.pasted or key.text.isprintable():
        return text + key.text
    return {BACKSPACE: text[:-1], "\b": text[:-1], CTRL_U: "", "\n": text + "\n"}.get(key.text, text)


def main() -> None:
    try:
        app = App(parse_options(sys.argv[1:]))
    except (ValueError, OSError) as error:
        sys.exit(str(error))
    if not sys.stdin.isatty():
        sys.exit("The scripted agent needs a terminal.")
    with full_screen():
        asyncio.run(app.run())
