"""Running `coral` in a fork of a process that has imported the libraries, which is most of a start's cost."""

import multiprocessing
import os
import runpy
import subprocess
import sys

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([__name__, "tests.support.libraries"])


def execute(command, environ, folder, log_file):
    with log_file.open("a") as log:
        return subprocess.Popen(
            command, env=environ, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )


class Fork:
    """Stands in for `execute`, and for the process that it returns."""

    def __init__(self, *arguments):
        self.child = CONTEXT.Process(target=_run, args=arguments)
        self.child.start()
        self.pid, self.kill = self.child.pid, self.child.kill

    def poll(self):
        return self.child.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, seconds=30):
        self.child.join(seconds)
        assert self.poll() is not None, f"Still running after {seconds} s."
        return self.poll()


def _run(command, environ, folder, log_file):
    with log_file.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    sys.argv = [str(word) for word in command]
    runpy.run_path(sys.argv[0], run_name="__main__")
