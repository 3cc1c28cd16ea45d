"""Finds Chromium for the browser tests, or installs it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from hubbub.runtime import locks

NAMES = ("chromium", "chromium-browser", "google-chrome")


def _on_path():
    return next(filter(None, map(shutil.which, NAMES)), None)


def chromium():
    """Its path, or None where Playwright keeps a copy of its own. A failed installation fails the test."""
    with locks.held(Path(tempfile.gettempdir(), f"hubbub-chromium-{os.geteuid()}.lock")):
        if _on_path():
            pass
        elif os.geteuid() == 0 and shutil.which("apt-get"):
            env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run(["apt-get", "update", "-qq"], env=env, check=True)
            subprocess.run(["apt-get", "install", "-qq", "-y", "chromium"], env=env, check=True)
        else:
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return _on_path()
