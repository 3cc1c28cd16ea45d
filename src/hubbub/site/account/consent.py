"""The page on which a member lets an app act for them. Its address is the one that Reddit's clients use."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

from litestar import get, post

from hubbub.core.errors import NotFound, Problem
from hubbub.features.access import gate
from hubbub.features.access.viewer import Viewer
from hubbub.features.accounts import store as accounts
from hubbub.features.apps import grants, registry, scopes
from hubbub.features.apps.models import App, Grant
from hubbub.site.requests import CONTENT_POLICY, SiteRequest
from hubbub.web.replies import Reply

PATH = "/api/v1/authorize"

# Browsers hold each redirect that follows a form to `form-action`, and this one leads to the app and on from there.
_POLICY = CONTENT_POLICY.replace(b"form-action 'self'; ", b"")
_UNSTORED = (b"cache-control", b"no-store")
_HEADERS = [
    (b"content-type", b"text/html; charset=utf-8"),
    (b"content-security-policy", _POLICY),
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    _UNSTORED,
]


async def _asked(request: SiteRequest, viewer: Viewer) -> tuple[App, Grant, str]:
    """The app, what it wants, and its state. A faulty request is told here, so that no link leads off the site."""
    from hubbub.features.apps import protocol  # It brings oauthlib.

    fields = parse_qsl(request.frame.query)
    sent = dict(fields)
    app_id = registry.id_of(sent.get("client_id", ""))
    app = (await registry.by_ids(request.stores.db, [app_id])).get(app_id)
    if app is None:
        raise NotFound("app")
    gate.enforce(gate.refusal_to_write(viewer))
    try:
        return app, protocol.check_consent_request(app, fields), sent["state"]
    except Problem as problem:
        raise Problem(f"The app sent you here with a faulty link. {problem}") from None


@get(PATH)
async def consent_page(request: SiteRequest) -> Reply[Any]:
    viewer = await request.member()
    app, grant, _ = await _asked(request, viewer)
    owner = await accounts.with_id(request.stores.db, app.owner_id)
    page = await request.frame.page(
        "account/consent.html",
        viewer=viewer,
        app=app,
        owner=owner and owner.name,
        host=urlsplit(app.redirect_uri or "").netloc,
        wishes=[scopes.SCOPES[name] for name in scopes.named(grant.scopes)],
        permanent=grant.permanent,
        action=request.frame.here,
    )
    return Reply(200, _HEADERS, b"".join(page.for_viewer(viewer, {})))


@post(PATH)
async def answer_app(request: SiteRequest) -> Reply[Any]:
    from hubbub.features.apps import protocol

    viewer, form = await request.member(), await request.read_form()
    app, grant, state = await _asked(request, viewer)
    if form.checked("allow"):
        answer = {"code": await grants.allow(request.stores, viewer, app, grant)}
    else:
        answer = {"error": "access_denied"}
    return Reply(303, [(b"location", protocol.way_back(app, state=state, **answer).encode()), _UNSTORED])


ROUTES = [consent_page, answer_app]
