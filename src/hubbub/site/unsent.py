"""Keeps what someone wrote when the page that they wrote it on is no longer theirs to see."""

from typing import Any

from hubbub.core.errors import Problem, Unauthorized
from hubbub.site.forms import Form
from hubbub.site.requests import SiteRequest
from hubbub.web.replies import Reply


async def keep_unsent(
    request: SiteRequest, form: Form, problem: Problem, *, is_post: bool = False
) -> Reply[Any]:
    """A page with the text and a way to send it again. With no text to keep, it raises the problem.

    Only a form that was shown to a member has a key, so any other visitor still goes to the login page.
    """
    if request.from_script or not (form.key and form.text("body").strip()):
        raise problem
    lapsed = isinstance(problem, Unauthorized)
    return await request.refuse(
        form,
        Unauthorized("You are no longer logged in.") if lapsed else problem,
        "unsent.html",
        await request.viewer(),
        lapsed=lapsed,
        is_post=is_post,
    )
