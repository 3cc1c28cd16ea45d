"""Mail over STARTTLS and TLS with a password, through a real server on loopback."""

import ssl
from contextlib import contextmanager
from urllib.parse import quote

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from hubbub.infra import mail
from hubbub.infra.settings import Settings
from tests.support.mailbox import Mailbox

# Also loopback, but not among the names that the sender takes for its own machine.
REMOTE = "127.0.0.2"
USER = "forum@example.org"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture
def authority(tmp_path, monkeypatch):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return made


@contextmanager
def server(scheme, certificate, host=REMOTE, password="secret", **options):
    """Its mailbox also lists the passwords that it was sent."""
    box = Mailbox(host)
    box.passwords = []

    def check(server, session, envelope, mechanism, login):
        box.passwords.append(login.password.decode())
        return AuthResult(
            success=(login.login.decode(), box.passwords[-1]) == (USER, password), handled=False
        )

    if certificate:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(context)
        options |= (
            {"ssl_context": context}
            if scheme == "smtps"
            else {"tls_context": context, "require_starttls": True}
        )
    needs_starttls = bool(certificate) and scheme == "smtp"
    with box.listening(authenticator=check, auth_required=True, auth_require_tls=needs_starttls, **options):
        yield box


async def send(scheme, box, password="secret", query=""):
    url = f"{scheme}://{quote(USER, safe='')}:{quote(password, safe='')}@{box.host}:{box.port}{query}"
    settings = Settings.from_env({"HUBBUB_SMTP_URL": url, "HUBBUB_PUBLIC_URL": "https://forum.example.org"})
    await mail.send(settings, sender_name="Forum", to="ann@example.org", subject="Hello", body="Grüße\n")


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
@pytest.mark.parametrize("password", ["p@ss:w/rd %+#?", "pässwörd"])
@pytest.mark.parametrize("lacks", [[], ["PLAIN"]])
async def test_mail_goes_encrypted_with_the_password(authority, scheme, password, lacks):
    with server(scheme, authority.issue_cert(REMOTE), password=password, auth_exclude_mechanism=lacks) as box:
        await send(scheme, box, password, "?from=forum+mail@example.org")
    (message,) = box.messages
    assert (message["From"], message.get_content().strip()) == ("Forum <forum+mail@example.org>", "Grüße")


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
@pytest.mark.parametrize("wrong", ["hunter2", "hünter2"])
async def test_a_wrong_password_is_a_refusal_that_does_not_repeat_it(authority, scheme, wrong):
    with (
        server(scheme, authority.issue_cert(REMOTE)) as box,
        pytest.raises(mail.MailRefused, match="535") as refusal,
    ):
        await send(scheme, box, wrong)
    assert "nter2" not in str(refusal.value)
    assert not box.messages


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
@pytest.mark.parametrize("fault", ["unknown authority", "another name"])
async def test_a_false_certificate_gets_no_password(authority, scheme, fault):
    certificate = (
        authority.issue_cert("mail.example.org")
        if fault == "another name"
        else trustme.CA().issue_cert(REMOTE)
    )
    with server(scheme, certificate) as box, pytest.raises(mail.MailRefused, match="certificate"):
        await send(scheme, box)
    assert not box.passwords


async def test_another_machine_without_tls_gets_no_password():
    with server("smtp", None) as box, pytest.raises(mail.MailRefused, match="STARTTLS"):
        await send("smtp", box)
    assert not box.passwords


@pytest.mark.parametrize(
    "certificate", [None, trustme.CA().issue_cert("self-made")], ids=["plain", "starttls"]
)
async def test_a_relay_on_this_machine_needs_no_good_certificate(certificate):
    with server("smtp", certificate, "127.0.0.1") as box:
        await send("smtp", box)
    assert len(box.messages) == 1
