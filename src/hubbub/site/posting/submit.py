"""The form for a new post. What is filled in decides its kind."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery
from msgspec import Struct

from hubbub.core.errors import Conflict, Forbidden, Invalid, NotFound, Problem, Unauthorized
from hubbub.core.ids import format_id, parse_id
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.reposts import earlier_posts
from hubbub.features.communities import flair
from hubbub.features.communities.models import Community
from hubbub.features.media import uploads
from hubbub.features.media.formats import IMAGE_TYPES, MAX_IMAGE_BYTES, MAX_VIDEO_BYTES, VIDEO_TYPES
from hubbub.features.media.models import MAX_ALT, MAX_IMAGES, Attachment
from hubbub.features.submit.posts import NewPost, destination, submit_post
from hubbub.features.things.bodies import prepare_body
from hubbub.features.things.models import MAX_TITLE, PostKind
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.site.unsent import keep_unsent
from hubbub.site.upload_forms import FILE_FIELD, UploadForm, read_until_file, read_upload_form
from hubbub.web.replies import Reply

_ADDRESSES = ["/r/{name:str}/submit", "/u/{name:str}/submit"]
_MEDIA_FIELDS = ("media_id", "media_ids", "alt_texts")
_LIMITS = {
    "title": MAX_TITLE,
    "alt": MAX_ALT,
    "flair": flair.MAX_TEXT,
    "images": MAX_IMAGES,
    "image_bytes": MAX_IMAGE_BYTES,
    "video_bytes": MAX_VIDEO_BYTES,
    "types": ",".join(IMAGE_TYPES + VIDEO_TYPES),
}


class _Repost(Struct):
    title: str
    permalink: str
    num_comments: int


@get(_ADDRESSES)
async def new_post(
    request: SiteRequest, name: FromPath[str], title: FromQuery[str] = "", url: FromQuery[str] = ""
) -> Reply[Any]:
    viewer = await request.member()
    context = await _context(request, viewer, await _community(request, viewer, name))
    return await request.render(
        "posting/submit.html", viewer, form=Form([("title", title), ("url", url)]), **context
    )


@post(_ADDRESSES, request_max_body_size=None)
async def send_post(request: SiteRequest, name: FromPath[str]) -> Reply[Any]:
    try:
        viewer, stores = await request.member(), request.stores
        community = await _community(request, viewer, name)
    except (Unauthorized, Forbidden, NotFound) as problem:
        return await keep_unsent(request, await read_until_file(request), problem, is_post=True)
    sent = await read_upload_form(request, viewer, most_files=MAX_IMAGES)
    form = sent.form
    attached, file_problem = await _attachments(request, viewer, sent)
    if sent.files:
        form.typed.pop("alt", None)  # It is now shown beside its file.
    context = await _context(request, viewer, community)
    context["attached"] = attached
    try:
        if form.checked("preview"):
            gate.enforce(file_problem)
            context["preview"] = (await prepare_body(form.text("body"), of_comment=False))[1]
            return await request.render("posting/submit.html", viewer, form=form, **context)
        new = _new_post(form, attached)
        objection = file_problem
        if new.url and new.url != form.text("known_repost"):
            earlier = await earlier_posts(stores, viewer, community.id, new.url)
            context["reposts"] = [_Repost(c.thing.title, c.permalink, c.thing.num_comments) for c in earlier]
            if earlier and not objection:
                objection = Conflict("This link has already been posted here.", field="url")
        to = None if community.is_profile else community.name
        ref = await submit_post(
            stores, viewer, to, new, form.key, key_covers_content=True, objection=objection
        )
    except Problem as problem:
        if problem.field in _MEDIA_FIELDS:
            problem.field = FILE_FIELD
        # A file that is missing from the form must never go unmentioned.
        return await request.refuse(form, file_problem or problem, "posting/submit.html", viewer, **context)
    return request.redirect(f"{community.path}comments/{ref.public_id}/")


async def _community(request: SiteRequest, viewer: Viewer, name: str) -> Community:
    on_profile = request.scope["path"].startswith("/u/")
    if on_profile and name.lower() != viewer.name.lower():
        raise Forbidden("You can post only on your own profile.")
    community = await destination(request.stores, viewer, None if on_profile else name)
    gate.enforce(gate.refusal_to_post(viewer, community))
    return community


async def _context(request: SiteRequest, viewer: Viewer, community: Community) -> dict[str, Any]:
    as_moderator = gate.moderates(viewer, community.id)
    flairs = await flair.templates(request.stores.db, community.id, "post", as_moderator=as_moderator)
    return {
        "community": community,
        "limits": _LIMITS,
        "flairs": [("", "None"), *((each.id, each.text) for each in flairs)] if flairs else [],
        "flair_is_editable": any(each.editable for each in flairs),
    }


async def _attachments(
    request: SiteRequest, viewer: Viewer, sent: UploadForm
) -> tuple[list[Attachment], Problem | None]:
    """What earlier sendings of this form uploaded, then what this one did, and why any is missing."""
    form = sent.form
    alts = {
        parse_id("m", typed) or 0: form.text(f"alt-{typed}")
        for typed in form.texts("kept")
        if typed not in form.texts("remove")
    }
    kept = await uploads.unused(request.stores, viewer.id, list(alts))
    attached = [media.attached(alts[media.id]) for media in kept]
    new_alts = dict(enumerate(form.texts("alt")))
    attached += [media.attached(new_alts.get(n, "")) for n, media in enumerate(sent.files) if media]
    if len(kept) < len(alts):
        lost = Invalid(FILE_FIELD, "An earlier file has expired or is already posted. Choose it again.")
        return attached, sent.problem or lost
    return attached, sent.problem


def _new_post(form: Form, attached: list[Attachment]) -> NewPost:
    url = form.text("url").strip()
    if url and attached:
        raise Invalid("url", "A post has a link or files, not both. You can put the link in the text.")
    if len(attached) > 1 and any(each.kind == "video" for each in attached):
        raise Invalid(FILE_FIELD, "A video is posted by itself. Remove it, or the other files.")
    kind: PostKind = attached[0].kind if attached else "link" if url else "text"
    return NewPost(
        kind,
        form.text("title"),
        form.text("body"),
        url or None,
        nsfw=form.checked("nsfw"),
        spoiler=form.checked("spoiler"),
        media_ids=[format_id("m", each.id) for each in attached],
        alt_texts=[each.alt for each in attached],
        flair_id=form.text("flair_id"),
        flair_text=form.text("flair_text"),
    )


ROUTES = [new_post, send_post]
