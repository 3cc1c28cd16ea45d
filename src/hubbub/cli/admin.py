"""Create and promote admins, and reset passwords."""

import getpass
import sys
from typing import Annotated

from cyclopts import App, Parameter

from hubbub.cli._options import Data
from hubbub.cli._site import open_site
from hubbub.core.errors import Problem
from hubbub.features.accounts import admins

command = App(name="admin", help=__doc__)


@command.command
async def create(name: str, /, *, data: Data = None) -> None:
    """Create an admin. The password is asked for, or read from standard input."""
    password = _password()
    async with open_site(data, create=True) as stores:
        await admins.create_admin(stores, name, password)
    print(f"{name} is now an admin.")


@command.command
async def promote(name: str, /, *, data: Data = None) -> None:
    """Make a member an admin."""
    async with open_site(data) as stores:
        await admins.promote(stores, name)
    print(f"{name} is now an admin.")


@command.command
async def reset_password(
    name: str, /, *, end_two_factor: Annotated[bool, Parameter(negative=())] = False, data: Data = None
) -> None:
    """Set an account's password, and end its logins.

    Parameters
    ----------
    end_two_factor
        Also turn off two-factor login, for someone who has lost their device and their recovery codes.
    """
    password = _password()
    async with open_site(data) as stores:
        await admins.reset_password(stores, name, password, end_two_factor=end_two_factor)
    print(f"{name} has a new password, and is logged out everywhere.")


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("Password: ")
    if getpass.getpass("The same again: ") != password:
        raise Problem("The two passwords differ.")
    return password
