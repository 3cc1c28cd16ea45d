"""What moderation's pages share: each is a view, with forms that post back to its own address."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeAlias

from hubbub.core.errors import Forbidden, NotFound, Problem, Unauthorized
from hubbub.features.access.viewer import Viewer
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.site.unsent import keep_unsent
from hubbub.web.replies import Reply


class View(NamedTuple):
    template: str
    context: dict[str, Any]


class Done(NamedTuple):
    notice: str
    go_to: str | None = None  # Back to the same page unless it says otherwise.


Look: TypeAlias = Callable[..., Awaitable[View]]


async def show(request: SiteRequest, look: Look, *args: object) -> Reply[Any]:
    """`look` takes the request, the viewer and `args`."""
    viewer = await request.member()
    view = await look(request, viewer, *args)
    return await request.render(view.template, viewer, **view.context)


async def submit(
    request: SiteRequest, act: Callable[[Viewer, Form], Awaitable[Done]], look: Look, *args: object
) -> Reply[Any]:
    """A refusal shows the view again with what was typed, or only their text if the view is now shut to them."""
    form = await request.read_form()
    try:
        done = await act(await request.member(), form)
    except Problem as problem:
        try:
            viewer = await request.member()
            view = await look(request, viewer, *args)
        except (Unauthorized, Forbidden, NotFound) as shut_out:
            return await keep_unsent(request, form, shut_out)
        return await request.refuse(form, problem, view.template, viewer, **view.context)
    return request.redirect(done.go_to or request.frame.here, notice=done.notice)


def cursor(request: SiteRequest, name: str = "after") -> str | None:
    return request.query_params.get(name) or None


def link_after(request: SiteRequest, after: str | None, name: str = "after") -> str | None:
    return after and request.frame.link(**{name: after})
