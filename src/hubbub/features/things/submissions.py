"""Posts and comments that are about to be stored. Their fields are in the order that `store.insert` takes."""

from typing import NamedTuple, Self

from hubbub.features.things.models import Comment, PostKind, Ref, Thing


class PostSubmission(NamedTuple):
    id: int
    community_id: int
    author_id: int
    kind: PostKind
    title: str
    url: str | None
    domain: str | None
    body: str
    body_html: str
    attrs: str  # JSON

    @property
    def ref(self) -> Ref:
        return Ref(self.id)


class CommentSubmission(NamedTuple):
    post_id: int
    id: int
    parent_id: int | None
    depth: int
    community_id: int
    author_id: int
    body: str
    body_html: str
    attrs: str  # JSON

    @classmethod
    def under(cls, parent: Thing, id_: int, author_id: int, body: str, html: str, attrs: str = "{}") -> Self:
        parent_id, depth = (parent.id, parent.depth + 1) if isinstance(parent, Comment) else (None, 0)
        return cls(parent.post_id, id_, parent_id, depth, parent.community_id, author_id, body, html, attrs)

    @property
    def ref(self) -> Ref:
        return Ref(self.post_id, self.id)


Submission = PostSubmission | CommentSubmission
