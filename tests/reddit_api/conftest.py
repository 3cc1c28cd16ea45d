import warnings
from typing import NamedTuple

import asyncpraw
import praw
import pytest

from tests.support.bots import Bots, done
from tests.support.client import unique
from tests.support.oauth import praw_options


@pytest.fixture(params=[praw, asyncpraw], ids=lambda library: library.__name__)
async def bots(request, site):
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="asyncprawcore")
    made = Bots(request.param, site)
    yield made
    await made.close()


class Club(NamedTuple):
    """A new community, with its moderator's client and a member's, and each one's view of it."""

    name: str
    mod: object
    user: object
    as_mod: object
    as_user: object

    @property
    def mod_name(self):
        return self.mod.config.username

    @property
    def user_name(self):
        return self.user.config.username


@pytest.fixture
async def club(bots, site):
    mod, user = (bots.login(praw_options(site, site.member())) for _ in range(2))
    made = await done(mod.subreddit.create(unique("c"), title="A club", public_description="About it"))
    return Club(made.display_name, mod, user, made, await done(user.subreddit(made.display_name)))
