"""Uploading images and video, and the quotas on them."""

from litestar import get, post, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from hubbub.api.requests import ApiRequest, IdempotencyKey
from hubbub.core.ids import format_id, parse_id
from hubbub.features.access import gate
from hubbub.features.media import direct, quotas, uploads
from hubbub.features.media.quotas import Quotas
from hubbub.infra.storage import Storage
from hubbub.web.bodies import body_chunks
from hubbub.web.replies import Reply


class NewUpload(Struct):
    content_type: str
    size: int


class UploadLink(Struct):
    """PUT the bytes to `upload_url`, with no token, within 15 minutes. It may be on another host."""

    media_id: str
    upload_url: str


class Uploaded(Struct):
    media_id: str
    content_type: str
    width: int
    height: int


class Usage(Struct):
    used_bytes: int
    quota_bytes: int


class SiteUsage(Quotas, frozen=True):
    used_bytes: int


@post("/v1/media", summary="Get a link to upload an image or a video to")
async def announce(
    request: ApiRequest, data: JSONBody[NewUpload], key: IdempotencyKey = None
) -> Reply[UploadLink]:
    viewer, stores = await request.member(), request.stores
    gate.enforce(gate.refusal_to_write(viewer))
    to_bucket = stores.part(Storage).gives_links
    ticket = await uploads.announce(stores, viewer.id, data.content_type, data.size, key, direct=to_bucket)
    media_id = format_id("m", ticket.media_id)
    if to_bucket:
        return request.reply(UploadLink(media_id, await direct.link(stores, ticket.media_id, data.size)), 201)
    site = stores.settings.public_url or str(request.base_url).rstrip("/")
    return request.reply(UploadLink(media_id, f"{site}/v1/media/{media_id}/{ticket.secret}"), 201)


@put(
    "/v1/media/{id:str}/{secret:str}",
    summary="Send an upload's bytes",
    request_max_body_size=None,  # The announced size is the limit.
    security=[{}],
)
async def receive(request: ApiRequest, id: FromPath[str], secret: FromPath[str]) -> Reply[Uploaded]:
    ticket = uploads.Ticket(parse_id("m", id) or 0, secret)
    media = await uploads.receive(request.stores, ticket, body_chunks(request))
    return request.reply(Uploaded(format_id("m", media.id), media.content_type, media.width, media.height))


@get("/v1/me/media", summary="How much of your upload quota you have used")
async def my_usage(request: ApiRequest) -> Reply[Usage]:
    viewer, db = await request.member(), request.stores.db
    return request.reply(Usage(await quotas.used(db, viewer.id), (await quotas.load(db)).account_bytes))


async def _site_usage(request: ApiRequest) -> Reply[SiteUsage]:
    db = request.stores.db
    limits = await quotas.load(db)
    return request.reply(
        SiteUsage(limits.account_bytes, limits.site_bytes, await quotas.used(db, quotas.SITE))
    )


@get("/v1/admin/media", summary="The upload quotas, and how much the site stores")
async def read_quotas(request: ApiRequest) -> Reply[SiteUsage]:
    await request.admin()
    return await _site_usage(request)


@put("/v1/admin/media", summary="Set the upload quotas")
async def set_quotas(request: ApiRequest, data: JSONBody[Quotas]) -> Reply[SiteUsage]:
    await request.admin()
    await quotas.save(request.stores.db, data)
    return await _site_usage(request)


ROUTES = [announce, receive, my_usage, read_quotas, set_quotas]
