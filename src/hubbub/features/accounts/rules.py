"""What makes a name, a password or an email address acceptable."""

import re

from hubbub.core.errors import Invalid

MIN_PASSWORD = 8
MAX_PASSWORD = 1024
MAX_EMAIL = 254
MAX_APPLICATION = 1000

_EMAIL = re.compile(
    r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)+", re.ASCII
)
_USERNAME = re.compile(r"[A-Za-z0-9_-]{3,20}")
# These would pass for the site itself, or shadow an address.
_RESERVED = frozenset({"automoderator", "deleted", "removed"})


def check_username(typed: str) -> str:
    name = typed.strip()
    if not _USERNAME.fullmatch(name):
        raise Invalid("username", "A username is 3 to 20 ASCII letters, digits, _ or -.")
    if name.lower() in _RESERVED:
        raise Invalid("username", f"The username {name} is reserved.")
    return name


def check_password(password: str, field: str = "password") -> None:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise Invalid(field, f"A password is {MIN_PASSWORD} to {MAX_PASSWORD:,} characters long.")


def check_email(typed: str) -> str:
    address = typed.strip()
    if len(address) > MAX_EMAIL or not _EMAIL.fullmatch(address):
        raise Invalid("email", "An email address looks like name@example.org, in ASCII characters.")
    return address


def bare_name(typed: str) -> str:
    """People type `u/name`, `@name` and `/r/name/`, or paste an address, as often as the name itself."""
    return typed.strip().rstrip("/").rpartition("/")[2].removeprefix("@")


def name_key(typed: str) -> str:
    """The form in which a name is looked up. What cannot be a name gives a key that matches nothing."""
    name = typed.strip()
    return name.lower() if name.isascii() and name.isprintable() else ""
