"""Hubbub as people get it: installed outside the checkout, by root or by an ordinary user."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.runtime.serving import Serve
from tests.support import Client
from tests.support.commands import environment

CHECKOUT = Path(__file__).parents[2]
IS_ROOT = os.geteuid() == 0

pytestmark = pytest.mark.timeout(600)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def uv(*arguments, **options):
    return run(sys.executable, "-m", "uv", *arguments, **options)


def unprivileged():
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def python_for_everyone():
    """Root's own Python is often in its home, where nobody else may go."""
    for python in (os.path.realpath(sys.executable), "/usr/bin/python3.11", "/usr/bin/python3"):
        check = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
        try:
            if subprocess.run(check, cwd="/", capture_output=True, **unprivileged()).returncode == 0:
                return python
        except OSError:
            continue
    return pytest.skip("this machine has no Python 3.11 that an ordinary user can run")


@pytest.fixture
def folder():
    """Not `tmp_path`, which is closed to other users."""
    with tempfile.TemporaryDirectory(prefix="hubbub-install-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    repository = folder / "repository"
    shutil.copytree(CHECKOUT / "src", repository / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Everything")
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize(
    ("source", "as_root"), [(wheel, False), (git_url, True)], ids=["wheel-user", "git-root"]
)
def test_it_serves_and_a_second_start_finds_the_data(folder, source, as_root):
    # An ordinary user cannot become root, and so tries both sources as themselves.
    drop = IS_ROOT and not as_root
    uv("venv", "--python", python_for_everyone() if drop else sys.executable, folder / "venv", cwd=folder)
    pins = ("--constraint", CHECKOUT / "requirements.txt")
    uv("pip", "install", "--python", folder / "venv", *pins, source(folder), cwd=folder)

    home = folder / "home"
    home.mkdir(mode=0o700)
    env = {k: v for k, v in environment().items() if not k.startswith(("PYTHON", "XDG_"))} | {
        "HOME": str(home)
    }
    options = {"program": [folder / "venv/bin/hubbub"], "cwd": home, "env": env}
    if drop:
        options |= unprivileged()
        os.chown(home, options["user"], options["group"])
        env.pop("HUBBUB_CACHE", None)
    # The user gets the default folders, and so a first download. Root's default may hold a real site.
    arguments = ("--data", "hubbub") if as_root else ()

    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    assert run(*options["program"], "--version", env=env).strip() == version
    with Serve(folder, *arguments, **options) as first:
        assert first.announced().sign_up("early_bird").status_code == 201
        with Client(first.url) as visitor:
            assert visitor.get("/openapi.json").status_code == 200
    assert first.process.returncode == 0
    with Serve(folder, *arguments, **options) as second:
        second.announced().check_has_account("early_bird")
    assert "Installing" not in second.output
    assert (home / ("hubbub" if as_root else ".local/share/hubbub") / "servers/postgres/cluster").is_dir()
