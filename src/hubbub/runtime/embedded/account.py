"""Who the embedded servers run as. PostgreSQL refuses root, so under root they drop to another user."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from pathlib import Path

from hubbub.runtime.errors import StartError

USER_NAMES = ("hubbub", "nobody")

Account = tuple[int, int]


def account_for(home: Path) -> Account | None:
    """The user and group for the server that lives in `home`; None to stay who we are."""
    if os.geteuid() != 0:
        return None
    if home.exists() and (owner := home.stat()).st_uid != 0:
        return owner.st_uid, owner.st_gid
    for name in USER_NAMES:
        try:
            user = pwd.getpwnam(name)
        except KeyError:
            continue
        return user.pw_uid, user.pw_gid
    raise StartError("PostgreSQL cannot run as root. Create a user for it: useradd --system hubbub")


def hand_over(home: Path, account: Account) -> None:
    """Give the server its folder, which is root's when new or when root has copied it from elsewhere."""
    if home.stat().st_uid == 0:
        for path in home.rglob("*"):
            os.lchown(path, *account)
        os.chown(home, *account)  # Last, so that an interrupted pass is repeated.


def run_as(
    account: Account | None,
    command: Sequence[str | Path],
    *,
    env: dict[str, str] | None = None,
    descriptors: Sequence[int] = (),
    given: str = "",
) -> "subprocess.CompletedProcess[str]":
    user, group = account or (None, None)
    return subprocess.run(
        command,
        env=env,
        cwd="/",
        user=user,
        group=group,
        extra_groups=[] if account else None,
        pass_fds=descriptors,
        input=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
