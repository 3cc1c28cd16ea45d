"""Items to be screened, each with its community and its author's standing there."""

import time
from collections.abc import Collection

from msgspec import Struct

from hubbub.core.ids import first_id_at
from hubbub.features.access.limits import NEW_ACCOUNT_SECONDS
from hubbub.features.accounts import store as accounts
from hubbub.features.accounts.models import Account
from hubbub.features.communities import flair, roles
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.moderation import reviews
from hubbub.features.sitewide.models import Site
from hubbub.features.things.models import Thing
from hubbub.infra.postgres import Sql


class Subject(Struct):
    thing: Thing
    community: Community
    author: Account | None  # None when the account is gone.
    author_flair: flair.Flair | None
    review: reviews.Review
    by_moderator: bool  # Or by an admin.
    by_approved_member: bool
    by_invited_member: bool  # On moving day, and so exempt from the checks on age and karma.
    by_newcomer: bool  # A new account that nobody here has vouched for.
    spam: str = ""  # Why a spam check would hold it.

    @property
    def body(self) -> str:
        """The Markdown that is being judged: the latest edit, if there is one."""
        return self.thing.body if self.thing.draft is None else self.thing.draft

    @property
    def body_html(self) -> str:
        return self.thing.body_html if self.thing.draft_html is None else self.thing.draft_html

    @property
    def is_approved(self) -> bool:
        return self.review.approved == self.thing.revision

    @property
    def has_new_text(self) -> bool:
        """Whether it holds words that neither screening nor a moderator has passed."""
        return self.thing.screened < self.thing.revision and not self.is_approved


async def gather(sql: Sql, site: Site, items: Collection[Thing]) -> list[Subject]:
    """Oldest first. The number of reads does not depend on the number of items."""
    people = {(item.author_id, item.community_id) for item in items if item.author_id}
    authors = await accounts.by_ids(sql, {account_id for account_id, _ in people})
    homes = await communities.by_ids(sql, {item.community_id for item in items})
    held = await roles.held_by(sql, people)
    worn = await flair.of_users(sql, people)
    known = await reviews.of(sql, items)
    new_from = first_id_at(time.time() - NEW_ACCOUNT_SECONDS)
    subjects = []
    for item in sorted(items, key=lambda item: item.id):
        if (community := homes.get(item.community_id)) is None:
            continue
        person = (item.author_id or 0, community.id)
        author = authors.get(person[0])
        moderates = (*person, "moderator") in held or (author is not None and author.is_admin)
        approved = (*person, "approved") in held
        invited = author is not None and site.exempts(author.attrs.invite)
        newcomer = person[0] > new_from and not (moderates or approved or invited)
        subjects.append(
            Subject(
                item,
                community,
                author,
                worn.get(person),
                known[item.id],
                moderates,
                approved,
                invited,
                newcomer,
            )
        )
    return subjects
