"""Sends plain-text mail through the server that SMTP_URL names."""

import asyncio
import smtplib
import ssl
from base64 import b64encode
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import parse_qs, unquote, urlsplit

from hubbub.core.errors import Unavailable
from hubbub.infra.settings import Settings

TIMEOUT_SECONDS = 10.0
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_GO_ON = 334
_LOGGED_IN = 235


class MailRefused(Exception):
    """The server answered, and said no. Unlike smtplib's errors, it does not pass for an outage."""


def can_send(settings: Settings) -> bool:
    """Every mail holds a link, and only PUBLIC_URL can be trusted to say where the site is."""
    return bool(settings.smtp_url and settings.public_url)


async def send(settings: Settings, *, sender_name: str, to: str, subject: str, body: str) -> None:
    """Raises Unavailable while the server cannot be reached."""
    url = settings.smtp_url or ""
    host = urlsplit(settings.public_url or "").hostname
    # In an address, a plus is a plus.
    sender = parse_qs(urlsplit(url).query.replace("+", "%2B")).get("from", [f"noreply@{host}"])[0]
    username, _, domain = sender.rpartition("@")
    message = EmailMessage()
    message["From"] = Address(sender_name, username, domain)
    message["To"] = to
    message["Subject"] = subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=domain)
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(body, cte="quoted-printable")
    try:
        await asyncio.to_thread(_deliver, url, domain, message)
    except smtplib.SMTPRecipientsRefused as error:
        # The error's own text holds the address, which logs must not.
        codes = [code for code, _ in error.recipients.values()]
        raise MailRefused(f"The mail server refused the recipient: {codes}") from None
    except (smtplib.SMTPConnectError, smtplib.SMTPServerDisconnected) as error:
        raise Unavailable(f"The mail server hung up: {error}") from error
    except (smtplib.SMTPException, ssl.SSLError) as error:
        raise MailRefused(repr(error)) from error
    except OSError as error:
        raise Unavailable(f"The mail server is not answering: {error}") from error


def _deliver(url: str, domain: str, message: EmailMessage) -> None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    is_local, context = host in _THIS_MACHINE, ssl.create_default_context()
    server: smtplib.SMTP
    if parts.scheme == "smtps":
        server = smtplib.SMTP_SSL(host, parts.port or 465, domain, timeout=TIMEOUT_SECONDS, context=context)
    else:
        server = smtplib.SMTP(host, parts.port or 587, domain, timeout=TIMEOUT_SECONDS)
    with server:
        server.ehlo()
        # A password never leaves this machine unencrypted, even for a server that offers no TLS.
        if parts.scheme == "smtp" and (server.has_extn("starttls") or (parts.username and not is_local)):
            if is_local:  # A relay here may insist on TLS, with a certificate that it made itself.
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            server.starttls(context=context)
            server.ehlo()
        if parts.username:
            _log_in(server, unquote(parts.username), unquote(parts.password or ""))
        server.send_message(message)


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        server.login(user, password)
        return
    # smtplib sends only ASCII, where servers take UTF-8.
    if "PLAIN" in server.esmtp_features.get("auth", "").split():
        mechanism, answers = "PLAIN", [f"\0{user}\0{password}"]
    else:
        mechanism, answers = "LOGIN", [user, password]
    code, reply = server.docmd("AUTH", mechanism)
    while code == _GO_ON and answers:
        code, reply = server.docmd(b64encode(answers.pop(0).encode()).decode())
    if code != _LOGGED_IN:
        raise smtplib.SMTPAuthenticationError(code, reply)
