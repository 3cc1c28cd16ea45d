"""Spam checks that an installed package adds."""

from tests.support.moderating import Club

MODULE = """
async def shouting(stores, subjects):
    return {s.thing.id: "All capitals" for s in subjects if s.by_newcomer and s.body.isupper()}

async def broken(stores, subjects):
    raise RuntimeError("the classifier is down")
"""
ENTRY_POINTS = "[hubbub.spam_checks]\nabsent = no_such_module:check\nbroken = my_checks:broken\nshouting = my_checks:shouting\n"


def test_a_plug_in_holds_a_rule_overrules_it_and_a_broken_one_stops_nothing(new_site, tmp_path):
    (tmp_path / "my_checks.py").write_text(MODULE)
    installed = tmp_path / "my_checks-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: my-checks\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(ENTRY_POINTS)
    site = new_site(worker=False)
    site.env["PYTHONPATH"] = ":".join(filter(None, [str(tmp_path), site.env.get("PYTHONPATH")]))
    site.start_worker()
    club, author = Club(site), site.member()
    club.automod("body: GOAL\naction: approve")
    posts = [author.submit(club.name, body=body) for body in ("BUY NOW", "GOAL", "quiet")]
    assert [club.screened(post)["state"] for post in posts] == ["held", "visible", "visible"]
    assert [item["held_for"] for item in club.queue()] == ["All capitals"]
    assert "spam check failed" in site.logs()
