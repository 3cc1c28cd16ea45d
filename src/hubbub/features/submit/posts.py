"""Submitting a post."""

from msgspec import Struct

from hubbub.core import text
from hubbub.core.errors import Invalid
from hubbub.core.links import parse_link
from hubbub.features.access import gate
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import store as communities
from hubbub.features.submit.publishing import send_to_screening
from hubbub.features.things import store as things
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import MAX_TITLE, PostKind, Ref
from hubbub.infra import idempotency
from hubbub.infra.stores import Stores


class NewPost(Struct, frozen=True):
    kind: PostKind
    title: str
    body: str | None = None
    url: str | None = None
    nsfw: bool = False
    spoiler: bool = False


async def submit_post(
    stores: Stores, viewer: Viewer, community_name: str | None, new: NewPost, key: str | None = None
) -> Ref:
    """With no community, it goes on the viewer's own profile. `key` is an idempotency key."""
    gate.enforce(gate.refusal_to_write(viewer))
    title = text.line("title", new.title, most=MAX_TITLE, required=True)
    if new.kind not in ("text", "link"):
        raise Invalid("kind", "The kind is text or link.")
    if new.kind != "link" and new.url and new.url.strip():
        raise Invalid("url", "Only a link post has a url.")
    link = parse_link(new.url or "") if new.kind == "link" else None
    body, body_html = await prepare_body(new.body or "", of_comment=False)
    if community_name is None:
        community = (await communities.by_ids(stores.db, [viewer.id]))[viewer.id]
    else:
        community = await community_named(stores, viewer, community_name)
    claim = idempotency.claim_for(key, "post", community.id, new)
    ref = Ref(await stores.ids.next())
    async with stores.db.transaction() as conn:
        if earlier := await idempotency.earlier_result(conn, viewer.id, claim, ref.id):
            return Ref(earlier)
        gate.enforce(gate.refusal_to_post(viewer, community))
        await things.insert_post(
            conn,
            ref.id,
            community_id=community.id,
            author_id=viewer.id,
            kind=new.kind,
            title=title,
            link=link,
            body=body,
            body_html=body_html,
            attrs={flag: True for flag, on in (("nsfw", new.nsfw), ("spoiler", new.spoiler)) if on},
        )
        await send_to_screening(conn, viewer.id, ref)
    return ref
