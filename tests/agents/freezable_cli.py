"""A line-oriented CLI that stops reading while the file `no-read` exists, and drawing while `no-draw` does.

It appends all its input to the file `input`, and each submitted line to the file `submitted`.
"""

import os
import select
import time
import tty
from pathlib import Path


def append_text(name, text):
    with Path(name).open("a") as file:
        file.write(text)


def main():
    tty.setcbreak(0)
    line, drawn_line = "", None
    while True:
        if line != drawn_line and not Path("no-draw").exists():
            print(f"\x1b[H\x1b[Jready> {line}", end="", flush=True)
            drawn_line = line
        if not select.select([0], [], [], 0)[0] or Path("no-read").exists():
            time.sleep(0.02)
            continue
        characters = os.read(0, 4096).decode()
        append_text("input", characters)
        for character in characters:
            if character in "\r\n":
                append_text("submitted", f"{line}\n")
                line = ""
            else:
                line = line[:-1] if character == "\x7f" else line + character


if __name__ == "__main__":
    main()
