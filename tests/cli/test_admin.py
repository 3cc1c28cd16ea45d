"""`hubbub admin`."""

from tests.support import PASSWORD, Client, unique


def log_in(site, name, password):
    return site.visitor().post("/v1/sessions", json={"username": name, "password": password})


def test_create_makes_an_admin_and_never_takes_over_a_name(site):
    name = unique("admin")
    site.cli("admin", "create", name, input=f"{PASSWORD}\r\n")
    again = site.cli("admin", "create", name.upper(), input="another password\n", check=False)
    assert again.returncode == 1 and "taken" in again.stderr
    with Client(site.url, name, log_in(site, name, PASSWORD).json()["token"]) as admin:
        assert admin.read("/v1/me")["is_admin"]
    short = site.cli("admin", "create", unique(), input="short\n", check=False)
    assert short.returncode == 1 and "8 to 1,024" in short.stderr


def test_promote_holds_on_the_next_request(site):
    owner, member = site.member(), site.member()
    path = f"/v1/communities/{owner.community(type='private')['name']}"
    assert member.get(path).status_code == 404
    site.cli("admin", "promote", member.name.upper())
    assert member.get(path).status_code == 200
    missing = site.cli("admin", "promote", unique(), check=False)
    assert missing.returncode == 1 and "Traceback" not in missing.stderr


def test_reset_password_ends_every_login(site):
    member = site.member()
    site.cli("admin", "reset-password", member.name, input="a new password\n")
    assert member.get("/v1/me").status_code == 401
    assert [log_in(site, member.name, word).status_code for word in (PASSWORD, "a new password")] == [
        401,
        201,
    ]
