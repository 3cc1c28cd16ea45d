"""Checks and renders a body, once, when it is written."""

import asyncio

from hubbub.core import markdown, text
from hubbub.features.things.models import MAX_COMMENT_BODY, MAX_POST_BODY

# Longer text is rendered in a thread, so that other requests keep their turn.
INLINE_CHARACTERS = 2000


async def prepare_body(typed: str, *, of_comment: bool) -> tuple[str, str]:
    """The source to store, and its HTML."""
    most = MAX_COMMENT_BODY if of_comment else MAX_POST_BODY
    body = text.block("body", typed, most=most, required=of_comment)
    if len(body) <= INLINE_CHARACTERS:
        return body, markdown.render(body)
    return body, await asyncio.to_thread(markdown.render, body)
