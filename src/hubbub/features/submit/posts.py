"""Submitting a post."""

from itertools import zip_longest

from msgspec import Struct

from hubbub.core import text
from hubbub.core.attrs import to_json
from hubbub.core.errors import Invalid, Problem
from hubbub.core.links import parse_link
from hubbub.features.access import gate, limits
from hubbub.features.access.queries import community_named
from hubbub.features.access.viewer import Viewer
from hubbub.features.communities import flair
from hubbub.features.communities import store as communities
from hubbub.features.communities.models import Community
from hubbub.features.media import direct, uploads
from hubbub.features.media.models import MAX_ALT, MAX_IMAGES
from hubbub.features.submit.publishing import publish
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import MAX_TITLE, PostKind, Ref
from hubbub.features.things.submissions import PostSubmission
from hubbub.infra import idempotency
from hubbub.infra.postgres import Connection, Sql
from hubbub.infra.stores import Stores


class NewPost(Struct, frozen=True):
    """`alt_texts` describe the images or the video, in the order of `media_ids`."""

    kind: PostKind
    title: str
    body: str | None = None
    url: str | None = None
    nsfw: bool = False
    spoiler: bool = False
    media_id: str | None = None
    media_ids: list[str] | None = None
    alt_texts: list[str] | None = None
    flair_id: str | None = None
    flair_text: str | None = None


async def destination(stores: Stores, viewer: Viewer, community_name: str | None) -> Community:
    """With no name, the viewer's own profile."""
    if community_name is None:
        return (await communities.by_ids(stores.db, [viewer.id]))[viewer.id]
    return await community_named(stores, viewer, community_name)


async def submit_post(
    stores: Stores,
    viewer: Viewer,
    community_name: str | None,
    new: NewPost,
    key: str | None = None,
    *,
    key_covers_content: bool = False,
    objection: Problem | None = None,
) -> Ref:
    """With no community, it goes on the viewer's own profile. `key` is an idempotency key.

    A form sent twice uploads its files twice, under new ids. So its key itself stands for the content.
    The caller's `objection` is raised unless this is such a repeat, whose first copy may be its cause.
    """
    gate.enforce(gate.refusal_to_write(viewer))
    title = text.line("title", new.title, most=MAX_TITLE, required=True)
    if new.kind != "link" and new.url and new.url.strip():
        raise Invalid("url", "Only a link post has a url.")
    link = parse_link(new.url or "") if new.kind == "link" else None
    alts = _described_media(new)
    body, body_html = await prepare_body(new.body or "", of_comment=False)
    community = await destination(stores, viewer, community_name)
    await limits.spend_for_member(stores, viewer, "post")
    claim = idempotency.claim_for(key, "post", community.id, None if key_covers_content else new)
    if alts and not (gate.refusal_to_post(viewer, community) or objection):
        await direct.collect(stores, viewer.id, alts, _media_field(new))

    async def prepare(post_id: int, conn: Connection | None) -> PostSubmission:
        gate.enforce(gate.refusal_to_post(viewer, community) or objection)
        attrs = await _labels(conn or stores.db, viewer, community, new)
        if conn and (new.kind == "image" or new.kind == "video"):
            used = await uploads.put_to_use(
                conn,
                list(alts),
                owner_id=viewer.id,
                kind=new.kind,
                purpose="post",
                used_by=post_id,
                field=_media_field(new),
            )
            attrs["media"] = [media.attached(alts[media.id]) for media in used]
        url, domain = link or (None, None)
        return PostSubmission(
            post_id, community.id, viewer.id, new.kind, title, url, domain, body, body_html, to_json(attrs)
        )

    return Ref(await publish(stores, viewer.id, claim, prepare, alone=bool(alts)))


def _media_field(new: NewPost) -> str:
    return "media_ids" if new.media_ids else "media_id"


def _described_media(new: NewPost) -> dict[int, str]:
    """Each upload's id with its alt text, in order."""
    field, alts = _media_field(new), new.alt_texts or []
    if new.media_id and new.media_ids:
        raise Invalid("media_id", "Give media_id or media_ids, not both.")
    typed = new.media_ids or ([new.media_id] if new.media_id else [])
    if new.kind in ("text", "link") and typed:
        raise Invalid(field, "Only an image or video post has media.")
    if new.kind == "image" and not 1 <= len(typed) <= MAX_IMAGES:
        raise Invalid(field, f"An image post has 1 to {MAX_IMAGES} images; this one has {len(typed)}.")
    if new.kind == "video" and len(typed) != 1:
        raise Invalid(field, f"A video post has one video; this one has {len(typed)}.")
    if len(alts) > len(typed):
        raise Invalid("alt_texts", "There are more alt texts than uploads.")
    try:
        alts = [text.line("alt text", alt, most=MAX_ALT) for alt in alts]
    except Invalid as problem:
        raise Invalid("alt_texts", str(problem)) from None
    described = {uploads.id_in(field, id_): alt for id_, alt in zip_longest(typed, alts, fillvalue="")}
    if len(described) < len(typed):
        raise Invalid(field, "The same upload is listed twice.")
    return described


async def _labels(sql: Sql, viewer: Viewer, community: Community, new: NewPost) -> dict[str, object]:
    as_moderator = gate.moderates(viewer, community.id)
    labels = {
        "nsfw": new.nsfw,
        "spoiler": new.spoiler,
        "flair": await flair.resolve(
            sql, community.id, "post", new.flair_id, new.flair_text, as_moderator=as_moderator
        ),
    }
    return {name: value for name, value in labels.items() if value}
