"""The small site: the communities written out in `content/`, one file each."""

import re
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hubbub.core import markdown
from hubbub.core.attrs import to_json
from hubbub.core.ids import seconds_of, time_of
from hubbub.core.links import parse_link
from hubbub.features.communities import store as communities
from hubbub.features.communities.flair import Flair
from hubbub.features.communities.models import Rule
from hubbub.features.demo import pictures
from hubbub.features.demo.writer import HOUR, SiteWriter
from hubbub.features.media.uploads import store_generated
from hubbub.features.things.bulk import CommentRow, PostRow

_ANIMALS = """
    otter heron badger finch lynx newt puffin marten wren ibis gecko stoat plover tapir koala moth robin
    bison crane dingo egret ferret gannet hare jackdaw kestrel lemur magpie narwhal oriole panda quail
    raven seal toucan urchin vole walrus yak zebra
"""
WRITERS = [f"sample_{animal}" for animal in _ANIMALS.split()]
READERS = [f"sample_reader_{number}" for number in range(1, 1161)]
MOST_DOWNS = 0.12  # Of an item's score.

# A thread has a comment a line: two spaces a level, its score, who wrote it, a bar and the text. `op` is the
# post's author, and `^` the one whom the parent answered. Any other line goes on with the comment above.
_COMMENT = re.compile(r"^( *)(-?\d+)(?: (op|\^))?\| ", re.MULTILINE)


class SamplePost(Struct, forbid_unknown_fields=True):
    title: str
    score: int
    hours: float  # Its age.
    body: str = ""
    url: str | None = None
    picture: tuple[str, str] | None = None  # Its name, and its alt text.
    flair: str | None = None
    spoiler: bool = False
    pinned: bool = False
    thread: str = ""


class SampleCommunity(Struct, forbid_unknown_fields=True):
    name: str
    title: str
    description: str
    icon: tuple[str, str]  # Its colour, and its outline.
    members: int
    rules: list[tuple[str, str]]
    posts: list[SamplePost]


class _Line(NamedTuple):
    depth: int
    score: int
    speaker: str | None
    body: str


def load_content() -> list[SampleCommunity]:
    files = sorted((resources.files(__package__) / "content").iterdir(), key=lambda file: file.name)
    return [msgspec.toml.decode(file.read_bytes(), type=SampleCommunity) for file in files]


async def generate(writer: SiteWriter) -> None:
    await writer.add_accounts(WRITERS + READERS)
    writers, readers = writer.account_ids[: len(WRITERS)], writer.account_ids[len(WRITERS) :]
    for sample, moderator_id in zip(load_content(), writers, strict=False):
        community_id = await writer.add_community(
            sample.name,
            moderator_id,
            title=sample.title,
            description=sample.description,
            description_html=markdown.render(sample.description),
            rules=[Rule(*rule) for rule in sample.rules],
        )
        members = writers + writer.rng.sample(readers, sample.members - len(writers))
        await writer.subscribe((member, community_id) for member in members)
        pinned = []
        for post in sample.posts:
            author_id = moderator_id if post.pinned else writer.rng.choice(writers)
            row = await _post(writer, post, community_id, author_id)
            writer.add(row)
            _add_thread(writer, row, post.thread, writers)
            pinned += [row.id] * post.pinned
        icon = await store_generated(
            writer.stores, moderator_id, pictures.icon(*sample.icon), "icon", community_id
        )
        await communities.update_attrs(writer.conn, community_id, pinned=pinned, icon=icon.id)


async def _post(writer: SiteWriter, post: SamplePost, community_id: int, author_id: int) -> PostRow:
    post_id = writer.id_at(writer.now - post.hours * HOUR)
    url, domain = parse_link(post.url) if post.url else (None, None)
    media = []
    if post.picture:
        name, alt = post.picture
        image = pictures.illustration(name)
        media.append(await store_generated(writer.stores, author_id, image, "post", post_id, alt))
    attrs = {
        "media": media,
        "flair": post.flair and Flair(post.flair),
        "spoiler": post.spoiler,
        "distinguished": post.pinned and "moderator",
    }
    ups, downs = _totals(writer, post.score)
    body = post.body.strip()
    return PostRow(
        post_id,
        community_id,
        author_id,
        time_of(post_id),
        post.title,
        body,
        markdown.render(body),
        "image" if media else "link" if url else "text",
        url,
        domain,
        ups=ups,
        downs=downs,
        num_comments=len(_COMMENT.findall(post.thread)),
        views=ups * writer.rng.randint(6, 14),
        attrs=to_json({name: value for name, value in attrs.items() if value}),
    )


def _add_thread(writer: SiteWriter, post: PostRow, thread: str, writers: list[int]) -> None:
    lines = list(_lines(thread))
    others = [id_ for id_ in writer.rng.sample(writers, len(writers)) if id_ != post.author_id]
    path: list[CommentRow] = []
    for number, line in enumerate(lines):
        del path[line.depth :]
        if line.speaker:
            author_id = post.author_id if line.speaker == "op" else path[-2].author_id
        else:
            author_id = others[number % len(others)]
        answered_at = seconds_of(path[-1].id if path else post.id)
        delay = min(writer.now - answered_at, 12 * HOUR) * writer.rng.uniform(0.05, 0.4)
        comment_id = writer.id_at(answered_at + delay)
        ups, downs = _totals(writer, line.score)
        row = CommentRow(
            post.id,
            comment_id,
            path[-1].id if path else None,
            len(path),
            post.community_id,
            author_id,
            time_of(comment_id),
            line.body,
            markdown.render(line.body),
            ups=ups,
            downs=downs,
        )
        writer.add(row)
        path.append(row)


def _lines(thread: str) -> Iterator[_Line]:
    parts = _COMMENT.split(thread)[1:]
    for start in range(0, len(parts), 4):
        indent, score, speaker, body = parts[start : start + 4]
        yield _Line(len(indent) // 2, int(score), speaker, body.strip())


def _totals(writer: SiteWriter, score: int) -> tuple[int, int]:
    downs = max(1 - score, 0) + round(abs(score) * writer.rng.uniform(0, MOST_DOWNS))
    return score + downs, downs
