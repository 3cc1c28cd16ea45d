"""The index itself: its bounds, its terms, and its repair."""

import random
import re
from html import unescape
from unicodedata import normalize

from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.core.ids import time_of
from hubbub.features.access.viewer import VISITOR
from hubbub.features.search import documents, excerpts, labels, matches, queries, syntax
from hubbub.features.search.consumers import index_communities
from hubbub.features.search.queries import Search
from hubbub.features.search.terms import cut
from hubbub.features.things import bulk
from hubbub.features.things.models import CHANGED
from hubbub.infra.events import emit
from tests.support.world import past_id

QUICK = settings(max_examples=200, derandomize=True, deadline=None, database=None)
IDS = st.integers(1, 2**62)


@QUICK
@given(IDS, IDS, IDS)
def test_the_periods_of_a_stretch_hold_every_id_in_it(a, b, c):
    low, id_, high = sorted((a, b, c))
    assert len(set(labels.covering(low, high + 1)) & set(labels.of_id(id_))) == 1


@QUICK
@given(st.text(st.sampled_from("ab <>&\"'é北京") | st.characters(codec="utf-8"), max_size=80))
def test_marking_adds_marks_and_changes_nothing_else(text):
    html = excerpts.marked(syntax.parse("a 北京"), text)
    bare = re.sub("</?mark>", "", html)
    assert "<" not in bare
    assert unescape(bare) == normalize("NFC", text)


_SUFFIXES = "y ies ied ing ying ed s ly li bility ational ization iveness ousli enci logi ogist icate e ll"
WORDS = st.builds(
    lambda start, endings, case: case(start + "".join(endings)),
    st.text("abdeilnostuy", max_size=5) | st.sampled_from(["sk", "d", "l", "idl", "earl", "c++", "x-"]),
    st.lists(st.sampled_from(_SUFFIXES.split()), min_size=1, max_size=2),
    st.sampled_from([str.lower, str.upper]),
)


@QUICK
@given(st.lists(WORDS, min_size=1, max_size=8), st.sampled_from([" ", ", ", "/"]))
def test_every_form_of_a_word_is_marked_and_lies_in_the_excerpt(words, gap):
    text = gap.join(words)
    for word in cut(text).pieces[1::2]:
        query = syntax.parse(f'"{word}"')
        # Text that is not ASCII has each of its words stemmed.
        assert excerpts.marked(query, text) + " ö9" == excerpts.marked(query, text + " ö9")
        excerpt = excerpts.marked(query, f"{'zz ' * 90}{text}{' zz' * 90}", 120)
        assert re.fullmatch("…[a-zA-Z].*<mark>.*[a-zA-Z+>]…", excerpt)


async def test_any_text_is_found_by_itself(stores):
    rng = random.Random(1)
    blocks = [
        (1, 0x7F),
        (0x80, 0x7FF),
        (0x900, 0x2FFF),
        (0x3000, 0x30FF),
        (0x4E00, 0xD7FF),
        (0xF900, 0x1FFFF),
    ]
    for _ in range(500):
        text = "".join(chr(rng.randint(*rng.choice(blocks))) for _ in range(12))
        text = " ".join(re.sub(f"[{syntax._QUOTES}]", " ", text).split())
        if cut(text).terms:
            vector, query = documents.of_item(1, 1, 1, text, "", ""), syntax.parse(f'"{text}"').tsquery
            assert await stores.db.fetchval(
                "SELECT $1::text::tsvector @@ $2::text::tsquery", vector, query
            ), text


async def test_a_common_word_is_read_a_stretch_at_a_time(world, monkeypatch):
    (public, _), (private, _) = await world.community(), await world.community(type="private")
    rows = []
    for n in range(12_000):
        id_, home = past_id(600 * n), private if n < 1500 else public
        title = "common words" if n % 2000 else "words common"
        rows.append(bulk.PostRow(id_, home.id, None, time_of(id_), title + " rare" * (n == 11_999)))
    random.Random(1).shuffle(rows)
    async with world.db.transaction() as conn:
        await bulk.insert_posts(conn, rows)
        await emit(conn, CHANGED, [(row.id, 0) for row in rows])
    await world.work("search")
    newest = sorted((row.id for row in rows if row.community_id == public.id), reverse=True)

    async def pages(q, sort, most):
        ids, after, asked = [], None, Search(syntax.parse(q), sort=sort)
        while len(ids) < most:
            page = await queries.things(world.stores, VISITOR, asked, limit=100, after=after)
            ids += [card.thing.id for card in page.cards]
            if not (after := page.after):
                break
        return ids

    assert await pages("common", "new", 1500) == newest[:1500]
    assert await pages("common", "top", 1500) == newest[: queries.POOL]
    assert await pages("common rare", "relevance", 100) == newest[-1:]
    assert len(await pages('"words common"', "new", 100)) >= 2
    monkeypatch.setattr(matches, "MAX_STRETCHES", 1)
    assert len(await pages('"words common"', "new", 100)) <= 1


async def test_damage_is_named_and_repaired_and_a_waiting_change_is_none(world):
    community, author = await world.community()
    post = await world.post(author, community)
    comment = await world.comment(author, post)
    await world.work("screening")
    assert not [name for name in await world.drifts() if name.startswith("search")]
    await world.work()
    await index_communities(world.stores)
    for kind, name, damage in [
        ("posts", post.public_id, "DELETE FROM search_posts"),
        ("posts", "p_5", "INSERT INTO search_posts VALUES (5, 5, 'ghost')"),
        ("comments", comment.public_id, "UPDATE search_comments SET words = 'other'"),
        ("communities", f"r/{community.name}", "DELETE FROM search_communities"),
    ]:
        await world.db.execute(damage)
        drifts = await world.drifts(repair=True)
        assert drifts == {f"search of {kind}": [f"the search index is wrong about {name}"]}
        assert await world.drifts() == {}
