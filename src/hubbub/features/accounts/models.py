"""Accounts."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

# `pending` awaits an admin's approval. `imported` stands for an archive's author and cannot log in.
AccountState = Literal["active", "pending", "suspended", "imported", "deleted"]


class AccountAttrs(Struct, frozen=True, gc=False):
    bio: str = ""
    avatar: int | None = None
    private: bool = False  # Only approved followers see the posts on its profile.
    hide_nsfw: bool = False
    muted_words: tuple[str, ...] = ()
    personalised: bool = True  # Whether what it reads may shape its best feed.
    invite: int | None = None  # The invite that it signed up with.
    application: str = ""  # What it wrote to the admins, kept while it awaits approval.


class Account(Struct, frozen=True, gc=False):
    id: int
    name: str
    state: AccountState
    is_admin: bool
    created_at: datetime
    attrs: AccountAttrs
    version: int  # Every change to the others raises it.


class Karma(Struct, frozen=True):
    posts: int = 0
    comments: int = 0

    @property
    def total(self) -> int:
        return self.posts + self.comments
