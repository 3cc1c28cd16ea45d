"""What holds for every command."""

import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from cyclopts import App

from hubbub import cli
from tests.support.commands import environment, hubbub

MODULES = sorted(file.stem for file in Path(cli.__file__).parent.glob("[!_]*.py"))


def test_help_lists_every_command():
    shown = hubbub("--help").stdout
    assert "serve" in MODULES
    assert all(f" {module.rstrip('_').replace('_', '-')} " in shown for module in MODULES)


@pytest.mark.parametrize("module", MODULES)
def test_every_command_takes_a_data_folder(module):
    command = importlib.import_module(f"hubbub.cli.{module}").command
    if isinstance(command, App):
        functions = [command[name].default_command for name in command if not name.startswith("-")]
    else:
        functions = [command]
    assert all("data" in inspect.signature(function).parameters for function in functions)


def test_the_supervisor_imports_no_heavy_library():
    program = "import sys, hubbub.cli.serve; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"rattler", "litestar", "granian", "pyvips", "hubbub.features.things"} & set(
        loaded.stdout.split()
    )


def test_a_wrong_setting_stops_the_start(tmp_path):
    result = hubbub("serve", "--data", tmp_path / "data", env=environment(signup="sometimes"))
    assert result.returncode == 1
    assert (
        result.stderr
        == "hubbub: HUBBUB_SIGNUP must be one of open, invite, approval, closed, not 'sometimes'.\n"
    )
    assert not (tmp_path / "data").exists()


def test_a_misspelt_setting_is_named():
    misspelt = {"HUBBUB_DATABSE_URL": "postgresql://ada:secret@db/site", "HUBBUB_SERVICE_HOST": "forum"}
    result = hubbub("--help", env=environment() | misspelt)
    assert (result.returncode, result.stderr) == (
        0,
        "hubbub: HUBBUB_DATABSE_URL is not a setting, and is ignored. Did you mean HUBBUB_DATABASE_URL?\n",
    )


@pytest.mark.parametrize("command", ["check", "rebuild", "dead-letters list", "admin promote ada"])
def test_a_mistyped_folder_does_not_become_a_site(tmp_path, command):
    result = hubbub(*command.split(), "--data", tmp_path / "typo")
    assert result.returncode == 1
    assert "There is no site in" in result.stderr
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("option", [("--port", "70000"), ("--workers", "0")])
def test_a_wrong_option_is_named(tmp_path, option):
    result = hubbub("serve", "--data", tmp_path, *option)
    assert result.returncode != 0
    assert option[0] in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", ["migrate", "serve"])
def test_a_file_is_no_data_folder(tmp_path, command):
    (tmp_path / "file").write_text("mine")
    result = hubbub(command, "--data", tmp_path / "file")
    assert result.returncode == 1
    assert "it is not a folder" in result.stderr
    assert (tmp_path / "file").read_text() == "mine"
