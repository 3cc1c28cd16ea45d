"""Muting someone in modmail."""

from tests.support.client import expect
from tests.support.moderating import Club

LETTER = {"subject": "Why", "body": "Let me in"}


def test_a_muted_member_cannot_write_until_the_mute_ends(site):
    club, member = Club(site), site.member()
    mail, mute = f"{club.path}/modmail", f"{club.tools}/mutes/{member.name}"
    conversation = f"{mail}/{expect(member.post(mail, json=LETTER), 201)['conversation']['id']}"
    expect(club.mod.put(mute, json={"days": 0}), 422)
    expect(club.mod.put(mute, json={"days": 3, "reason": "Rude"}), 204)
    assert "muted" in expect(member.post(mail, json=LETTER), 403)["detail"]
    expect(member.post(conversation, json={"body": "Again"}), 403)
    expect(club.mod.post(conversation, json={"body": "No"}), 201)
    assert len(member.read(conversation)["messages"]) == 2
    member.submit(club.name)
    expect(member.post(f"{Club(site).path}/modmail", json=LETTER), 201)
    assert [(each["user"], each["reason"]) for each in club.mod.read(f"{club.tools}/mutes")["items"]] == [
        (member.name, "Rude")
    ]
    assert club.log(action="mute")[0]["reason"] == "Rude (for 3 days)"

    site.sql("UPDATE roles SET expires_at = now() WHERE account_id = $1", int(member.token.split(".")[0], 36))
    expect(member.post(mail, json=LETTER), 201)
    expect(club.mod.put(mute), 204)
    expect(member.post(mail, json=LETTER), 403)
    expect(club.mod.delete(mute), 204)
    expect(member.post(conversation, json={"body": "Thanks"}), 201)
    expect(club.mod.put(f"{club.tools}/mutes/{club.mod.name}"), 403)
