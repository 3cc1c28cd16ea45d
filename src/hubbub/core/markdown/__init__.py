"""Reddit-flavoured Markdown: `render` makes safe HTML, and `mentions` and `plain_text` read that HTML."""

from hubbub.core.markdown.extract import beginning, mentions, plain_text
from hubbub.core.markdown.renderer import render

__all__ = ["beginning", "mentions", "plain_text", "render"]
