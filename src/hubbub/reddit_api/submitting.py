"""New posts, and the uploads that they show."""

import html
from http import HTTPStatus
from typing import Any

from msgspec import Struct

from hubbub.core.errors import Forbidden, Invalid, NotFound, Problem, TryLater
from hubbub.core.ids import format_id, parse_id, to_base36
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.reposts import earlier_posts
from hubbub.features.inbox.actions import set_muted
from hubbub.features.media import formats, uploads
from hubbub.features.submit.posts import NewPost, destination, submit_post
from hubbub.features.things.models import PostKind
from hubbub.reddit_api import names
from hubbub.reddit_api.calls import Calls, Codes
from hubbub.reddit_api.errors import NEVER_RETRIED, Refusal, unsupported
from hubbub.reddit_api.requests import BotRequest
from hubbub.web import multipart_forms
from hubbub.web.replies import PRIVATE, Reply
from hubbub.web.requests import MAX_BODY_BYTES

CALLS = Calls()
UPLOAD_PATH = "/api/media/upload"
MAX_FIELD_BYTES = 200

_CODES: Codes = {NotFound: "SUBREDDIT_NOEXIST", Forbidden: "SUBREDDIT_NOTALLOWED", **NEVER_RETRIED}
_KINDS: dict[str, PostKind] = {
    "self": "text",
    "link": "link",
    "image": "image",
    "video": "video",
    "videogif": "video",
}
_LACKING = {
    "crosspost_fullname": "crossposts",
    "collection_id": "collections",
    "discussion_type": "live chats",
    "draft_id": "drafts",
    "richtext_json": "rich text: send Markdown",
}


class GalleryItem(Struct):
    media_id: str
    caption: str = ""
    outbound_url: str = ""


class Gallery(Struct):
    sr: str
    title: str
    items: list[GalleryItem]
    text: str | None = None
    nsfw: bool = False
    spoiler: bool = False
    sendreplies: bool = True
    flair_id: str | None = None
    flair_text: str | None = None


@CALLS.post("/api/submit", needs="submit", codes=_CODES)
async def submit(request: BotRequest) -> object:
    viewer, url = await request.member(), request.text("url")
    for field, what in _LACKING.items():
        if request.text(field):
            raise unsupported(what, field)
    kind = request.choice("kind", _KINDS)
    has_upload = kind in ("image", "video")
    new = NewPost(
        kind,
        request.text("title"),
        request.text("text"),
        None if has_upload else url,
        request.flag("nsfw"),
        request.flag("spoiler"),
        # The address is that of an upload here, and is never fetched.
        media_id=url.rpartition("/")[2] if has_upload else None,
        flair_id=request.text("flair_id"),
        flair_text=request.text("flair_text"),
    )
    is_once = kind == "link" and not request.flag("resubmit", True)
    made = await _publish(
        request, viewer, request.required("sr"), new, request.flag("sendreplies", True), is_once
    )
    # With no websocket to wait on, PRAW returns None for a post with an upload.
    return {"json": {"errors": [], "data": made | ({"websocket_url": None} if has_upload else {})}}


@CALLS.post("/api/submit_gallery_post", needs="submit", codes=_CODES, body="json")
async def submit_gallery(request: BotRequest) -> object:
    viewer, given = await request.member(), request.decoded(request.content, Gallery)
    if any(item.outbound_url for item in given.items):
        raise unsupported("links on a gallery's images", "outbound_url")
    new = NewPost(
        "image",
        given.title,
        given.text,
        nsfw=given.nsfw,
        spoiler=given.spoiler,
        media_ids=[item.media_id for item in given.items],
        alt_texts=[item.caption for item in given.items],
        flair_id=given.flair_id,
        flair_text=given.flair_text,
    )
    return {"json": {"errors": [], "data": await _publish(request, viewer, given.sr, new, given.sendreplies)}}


async def _publish(
    request: BotRequest, viewer: Viewer, sr: str, new: NewPost, sends_replies: bool, is_once: bool = False
) -> dict[str, object]:
    stores, sr = request.stores, sr.strip()
    name = None if sr.lower() == f"u_{viewer.name.lower()}" else sr
    if is_once and await earlier_posts(
        stores, viewer, (await destination(stores, viewer, name)).id, new.url or ""
    ):
        raise Refusal("ALREADY_SUB", "That link has already been submitted.", "url")
    ref = await submit_post(stores, viewer, name, new)
    if not sends_replies:
        try:
            await set_muted(stores, viewer, ref.public_id, True)
        except Problem as problem:
            message = f"The post {names.fullname_of(ref)} was made, but its replies were not muted. {problem}"
            raise Refusal("PARTLY_DONE", message, "sendreplies") from None
    url = request.origin + names.permalink(sr, ref)
    return {"url": url, "id": to_base36(ref.id), "name": names.fullname_of(ref)}


@CALLS.post("/api/media/asset", needs="submit")
async def lease(request: BotRequest) -> object:
    """PRAW puts `https:` before the address, and sends no token there: the fields are the credential."""
    viewer = await request.member()
    gate.enforce(gate.refusal_to_write(viewer))
    content_type = formats.announced_type(request.text("mimetype"))
    most = formats.MAX_VIDEO_BYTES if content_type in formats.VIDEO_TYPES else formats.MAX_IMAGE_BYTES
    ticket = await uploads.announce(request.stores, viewer.id, content_type, most)
    key = format_id("m", ticket.media_id)
    fields = [{"name": "key", "value": key}, {"name": "secret", "value": ticket.secret}]
    action = f"//{request.origin.partition('//')[2]}{UPLOAD_PATH}"
    return {"args": {"action": action, "fields": fields}, "asset": {"asset_id": key}}


@CALLS.post(UPLOAD_PATH, needs="submit", body="stream")
async def upload(request: BotRequest) -> Reply[Any]:
    """It stands in for S3, so PRAW reads its errors as XML."""
    try:
        await _receive(request)
    except Problem as problem:
        if isinstance(problem, TryLater) or problem.status != HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return _xml(problem.status, "Error", Code="UploadRefused", Message=problem)
        size = request.header(b"content-length")
        proposed = int(size) if size.isascii() and size.isdigit() else 0
        most = formats.MAX_VIDEO_BYTES if proposed > formats.MAX_VIDEO_BYTES else formats.MAX_IMAGE_BYTES
        sizes = {"ProposedSize": proposed, "MaxSizeAllowed": most}
        return _xml(problem.status, "Error", Code="EntityTooLarge", Message=problem, **sizes)
    return _xml(HTTPStatus.CREATED, "PostResponse")


async def _receive(request: BotRequest) -> None:
    fields: dict[str, str] = {}
    most = formats.MAX_VIDEO_BYTES + MAX_BODY_BYTES
    async for part, content in multipart_forms.parts(request.chunks(), request.header(b"content-type"), most):
        if part.filename:
            ticket = uploads.Ticket(parse_id("m", fields.get("key", "")) or 0, fields.get("secret", ""))
            await uploads.receive(request.stores, ticket, content)
            return
        value = b""
        async for chunk in content:
            if len(value := value + chunk) > MAX_FIELD_BYTES:
                raise Problem("A field of this upload is longer than any that its lease gave.")
        fields[part.name] = value.decode(errors="replace")
    raise Invalid("file", "The upload holds no file.")


def _xml(status: HTTPStatus, root: str, **children: object) -> Reply[Any]:
    inner = "".join(f"<{name}>{html.escape(str(value))}</{name}>" for name, value in children.items())
    headers = [(b"content-type", b"application/xml"), PRIVATE]
    return Reply(status.value, headers, f"<{root}>{inner}</{root}>".encode())
