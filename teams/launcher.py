"""Replace this process with an agent's CLI. It runs in the agent's pane, as `python -IS launcher.py FILE`.

FILE holds `argv`, `environ` and `working_dir` as JSON, and is deleted because `environ` contains secrets.
A shell cannot do this: it refuses or alters variables such as UID, SHELLOPTS and IFS.
"""

import errno
import json
import os
import shutil
import signal
import sys
from pathlib import Path


def execute_command(argv: list[str], environ: dict[str, str], working_dir: str) -> None:
    # Python ignores these two signals, and an ignored signal stays ignored after exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.chdir(working_dir)
    environ = {**environ, "PWD": working_dir, "TERM": os.environ["TERM"]}
    program = shutil.which(argv[0], path=environ["PATH"]) or argv[0]
    try:
        os.execve(program, argv, environ)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        # POSIX specifies this for a script with no shebang.
        os.execve("/bin/sh", ["sh", program, *argv[1:]], environ)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    command = json.loads(path.read_bytes())
    path.unlink()
    try:
        execute_command(**command)
    except OSError as error:
        sys.exit(str(error))
