"""The blanks of one request that name what the site has already."""

from datetime import UTC, datetime, timedelta
from functools import cached_property

from bench import automod, importing
from bench.sweep.cases import Case
from bench.sweep.scene import PASSWORD, VISITOR, Person, Scene, Spot
from hubbub.core.ids import Prefix, format_id, to_base36
from hubbub.features.demo.prose import COMMON_WORDS
from hubbub.features.search.public import LAST_TICK
from hubbub.features.things.models import MAX_COMMENT_BODY, MAX_POST_BODY

FEED_COMMUNITIES = 50
SENTENCE_WORDS = 8
_MARKUP = (*(f"{each}\n\n" for each in importing.MARKUP[-3:]), "- *{}*\n", "# {}\n\n", "`{}` ")
_FULLNAMES = {"p": "t3", "c": "t1"}


class Subjects:
    """Who calls, and about what."""

    password = PASSWORD
    last_tick = LAST_TICK

    def __init__(self, scene: Scene, case: Case) -> None:
        self._scene = scene
        self._case = case
        self._is_typical = case.view == "typical"

    @cached_property
    def caller(self) -> Person:
        scene, case, who = self._scene, self._case, self._case.route.who.split("|")[-1]
        if who == "admin":
            return scene.admin
        if who in ("moderator", "correspondent"):
            return self._moderator
        if who in ("author", "owner"):
            is_post = "post" in case.route.blanks or self._thing_is_post
            return scene.person(self._spot.post_author_id if is_post else self._spot.comment_author_id)
        if case.view == "visitor" or (case.spends and who == "anyone" and "logout" not in case.route.address):
            return VISITOR
        if case.spends:
            return scene.spare()
        if case.view == "heavy":
            scene.allow_password(scene.star)
            return scene.star
        return scene.member()

    @property
    def me(self) -> str:
        return self.caller.name

    @property
    def community(self) -> str:
        return self._spot.community

    @property
    def communities(self) -> str:
        return "+".join(self._community_names(FEED_COMMUNITIES))

    @property
    def post(self) -> str:
        return self._id("p", self._spot.post_id)

    @property
    def comment(self) -> str:
        return self._id("c", self._spot.comment_id)

    @property
    def thing(self) -> str:
        return self.post if self._thing_is_post else self.comment

    @property
    def author(self) -> str:
        return (self._scene.person(self._spot.post_author_id) if self._is_typical else self._scene.star).name

    @property
    def pawn(self) -> str:
        return self._pawn.name

    @cached_property
    def fresh(self) -> str:
        return self._scene.fresh_name()

    @property
    def word(self) -> str:
        """From a title, or else one of the commonest in the language."""
        words = self._spot.title.lower().split() if self._is_typical else COMMON_WORDS[:10]
        return self._scene.rng.choice([word for word in words if word.isascii() and word.isalpha()])

    other_word = word

    @property
    def sentence(self) -> str:
        return "+".join(self.word for _ in range(SENTENCE_WORDS))

    @property
    def post_text(self) -> str:
        """A blank that ends in `_text` is escaped for its body. This is the longest, and all of it has markup."""
        return self._marked_up(MAX_POST_BODY)

    @property
    def comment_text(self) -> str:
        return self._marked_up(MAX_COMMENT_BODY)

    @property
    def rules_text(self) -> str:
        return f"# {self._scene.fresh_name()}\n{automod.config()}"

    @property
    def long_ago(self) -> str:
        return (datetime.now(UTC) - timedelta(days=365)).isoformat()

    def _marked_up(self, characters: int) -> str:
        text = ""
        while len(text) < characters:
            text += self._scene.rng.choice(_MARKUP).format(self._scene.rng.choice(self._scene.spots).title)
        return text[:characters]

    @property
    def domain(self) -> str:
        domains = self._scene.domains
        return self._scene.rng.choice(domains) if self._is_typical else domains[0]

    @cached_property
    def _spot(self) -> Spot:
        scene = self._scene
        if not self._is_typical:
            return scene.rng.choice(scene.spots_in_largest[self._case.view != "million"])
        spot = scene.rng.choice(scene.spots)
        if self._case.spends:
            gone = slice(2, 3) if self._thing_is_post else slice(4, 5)
            scene.spots = [other for other in scene.spots if other[gone] != spot[gone]]
        return spot

    @cached_property
    def _thing_is_post(self) -> bool:
        """A small site has too few posts to spend any."""
        if self._case.spends and len(self._scene.site.tokens) < 10_000:
            return False
        return self._case.view == "heavy" or self._scene.rng.random() < 0.5

    @cached_property
    def _moderator(self) -> Person:
        return self._scene.person(self._spot.moderator_id) if self._is_typical else self._scene.star

    @cached_property
    def _pawn(self) -> Person:
        return self._scene.spare()

    def _id(self, prefix: Prefix, id_: int) -> str:
        """Reddit's API takes a fullname in a query or a form, and a bare id in a path."""
        route = self._case.route
        if "reddit" not in route.notes:
            return format_id(prefix, id_)
        is_in_path = "{post}" in route.address.partition("?")[0]
        return to_base36(id_) if is_in_path else f"{_FULLNAMES[prefix]}_{to_base36(id_)}"

    def _community_names(self, count: int) -> list[str]:
        names = self._scene.community_names
        return self._scene.rng.sample(names, min(count, len(names))) if self._is_typical else names[:count]
