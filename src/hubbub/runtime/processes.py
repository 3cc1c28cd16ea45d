"""Starting and ending processes so that none is left behind."""

import ctypes
import os
import signal
import subprocess
import sys

_PR_SET_PDEATHSIG = 1


def python_module(name: str, *arguments: str) -> list[str]:
    # -P: a folder named `hubbub` in the working directory, a likely data folder, must not hide the package.
    return [sys.executable, "-P", "-m", name, *arguments]


def die_with(parent: int, death: int = signal.SIGKILL) -> None:
    """Have Linux signal this process when its parent ends, even by `kill -9`."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(death))
    if os.getppid() != parent:
        os._exit(1)


def end(process: "subprocess.Popen[bytes]", seconds: float, request: int = signal.SIGTERM) -> None:
    """Ask a process to stop, and kill it if it takes longer than `seconds`."""
    process.send_signal(request)
    process.send_signal(signal.SIGCONT)  # A frozen process would not see the request.
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
