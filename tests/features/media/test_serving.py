"""Who gets a file, and how."""

from tests.support import eventually, media
from tests.support.client import expect
from tests.support.media import SIZES, path, stored, upload


def statuses(client, media_id):
    return {client.get(path(media_id, size)).status_code for size in SIZES}


def test_an_upload_is_its_owners_alone_until_it_is_posted(site):
    owner, other, visitor = site.member(), site.member(), site.visitor()
    media_id = upload(owner)
    assert [statuses(client, media_id) for client in (owner, other, visitor)] == [{200}, {404}, {404}]
    owner.submit(owner.community(), kind="image", media_id=media_id)
    assert statuses(visitor, media_id) == {200}
    first = visitor.get(path(media_id, "thumb"))
    assert first.headers["cache-control"] == "public, max-age=0, s-maxage=1, stale-while-revalidate=1"
    again = visitor.get(path(media_id, "thumb"), headers={"If-None-Match": first.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")
    assert visitor.get(path(media_id, "huge")).status_code == visitor.get("/media/-/full").status_code == 404


def test_a_private_communitys_images_and_icon_stay_inside(site):
    owner, insider, outsider = site.member(), site.member(), site.member()
    name = owner.community(type="private")["name"]
    image, icon = upload(owner), upload(owner)
    owner.submit(name, kind="image", media_id=image)
    expect(owner.put(f"/v1/mod/communities/{name}/icon", json={"media_id": icon}), 204)
    expect(owner.put(f"/v1/mod/communities/{name}/members/{insider.name}"), 204)
    for media_id in (image, icon):
        seen = insider.get(path(media_id, "thumb"))
        assert (seen.status_code, seen.headers["cache-control"]) == (200, "private, no-cache")
        assert statuses(outsider, media_id) == statuses(site.visitor(), media_id) == {404}
        assert outsider.get(seen.url, headers={"If-None-Match": seen.headers["etag"]}).status_code == 404
    expect(owner.delete(f"/v1/mod/communities/{name}/members/{insider.name}"), 204)
    assert statuses(insider, image) == {404}


def test_removal_hides_the_images_and_deletion_erases_them(site):
    moderator, author, visitor = site.member(), site.member(), site.visitor()
    media_id = upload(author)
    post = author.submit(moderator.community(), kind="image", media_id=media_id)
    assert statuses(visitor, media_id) == {200}
    expect(moderator.post(f"/v1/mod/things/{post['id']}/remove", json={"reason": "No"}), 200)
    eventually(lambda: statuses(visitor, media_id) == {404}, timeout=5)
    assert statuses(moderator, media_id) == statuses(author, media_id) == {200}
    expect(author.delete(f"/v1/things/{post['id']}"), 204)
    eventually(lambda: statuses(author, media_id) == statuses(moderator, media_id) == {404}, timeout=5)
    eventually(lambda: not stored(site, media_id))


def test_ranges(site):
    member = site.member()
    url = member.submit(kind="video", media_id=upload(member, media.video(), "video/mp4"))["media_url"]
    whole = member.get(url).content
    for asked, status, body in (
        ("bytes=0-9", 206, whole[:10]),
        ("bytes=100-", 206, whole[100:]),
        ("bytes=-7", 206, whole[-7:]),
        ("bytes=5-99999999", 206, whole[5:]),
        (f"bytes={len(whole)}-", 416, b""),
        ("bytes=9-2", 200, whole),
        ("bytes=0-1,5-6", 200, whole),
    ):
        response = member.get(url, headers={"Range": asked})
        assert (response.status_code, response.content) == (status, body), asked
    assert (
        member.get(url, headers={"Range": "bytes=2-3"}).headers["content-range"] == f"bytes 2-3/{len(whole)}"
    )
    assert member.get(url, headers={"Range": "bytes=2-3", "If-Range": '"other"'}).content == whole
    assert member.head(url).headers["content-length"] == str(len(whole))


def test_a_replaced_avatar_or_icon_is_erased(site):
    member, visitor = site.member(), site.visitor()
    icon = f"/v1/mod/communities/{member.community()['name']}/icon"
    expect(site.member().delete(icon), 403)
    replaced = []
    for address in ("/v1/me/avatar", icon):
        old, new = upload(member), upload(member)
        for media_id in (old, new, new):
            expect(member.put(address, json={"media_id": media_id}), 204)
        assert (statuses(visitor, old), statuses(visitor, new)) == ({404}, {200})
        expect(member.put(address, json={"media_id": old}), 422)
        expect(member.delete(address), 204)
        replaced += [old, new]
    eventually(lambda: not any(stored(site, media_id) for media_id in replaced))
