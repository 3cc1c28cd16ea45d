"""Installing other people's programs in Hubbub's cache folder, once."""

import shutil
import subprocess

from hubbub.infra.settings import Settings
from hubbub.runtime import locks
from hubbub.runtime.processes import python_module
from tests.support.commands import environment


class Missing(Exception):
    """A program that is needed cannot be installed by a script. The message says which, and what to do."""


def cache_settings():
    return Settings.from_env(environment())


def installed(name, install):
    """The folder `name` in the cache. `install(folder)` fills it the first time, and again if it was cut short."""
    cache = cache_settings().cache
    folder = cache / name
    cache.mkdir(parents=True, exist_ok=True)
    with locks.held(cache / f"{name}.lock"):
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "complete").touch()
    return folder


def from_conda(name, *packages):
    """The `bin` folder of conda-forge's package `name`, or of `packages` such as "openjdk 21.*" if given."""
    settings = cache_settings()

    def install(folder):
        command = python_module(
            "hubbub.runtime.embedded.download", settings.conda_channel, str(folder), *(packages or [name])
        )
        with locks.held(settings.cache / "download.lock"):  # All downloads pass through one folder.
            result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if result.returncode:
            raise Missing(f"Could not install {name} from {settings.conda_channel}: {result.stdout.strip()}")

    return installed(name, install) / "bin"
