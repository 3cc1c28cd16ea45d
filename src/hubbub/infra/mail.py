"""Sends plain-text mail through the server that SMTP_URL names."""

import asyncio
import smtplib
import ssl
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import parse_qs, unquote, urlsplit

from hubbub.core.errors import Unavailable
from hubbub.infra.settings import Settings

TIMEOUT_SECONDS = 10.0
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class MailRefused(Exception):
    """The server answered, and said no. Unlike smtplib's errors, it does not pass for an outage."""


def can_send(settings: Settings) -> bool:
    """Every mail holds a link, and only PUBLIC_URL can be trusted to say where the site is."""
    return bool(settings.smtp_url and settings.public_url)


async def send(settings: Settings, *, sender_name: str, to: str, subject: str, body: str) -> None:
    """Raises Unavailable while the server cannot be reached."""
    url = settings.smtp_url or ""
    host = urlsplit(settings.public_url or "").hostname
    sender = parse_qs(urlsplit(url).query).get("from", [f"noreply@{host}"])[0]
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
    server: smtplib.SMTP
    if parts.scheme == "smtps":
        context = ssl.create_default_context()
        server = smtplib.SMTP_SSL(host, parts.port or 465, domain, timeout=TIMEOUT_SECONDS, context=context)
    else:
        server = smtplib.SMTP(host, parts.port or 587, domain, timeout=TIMEOUT_SECONDS)
    with server:
        server.ehlo()
        # A password never leaves this machine unencrypted, even for a server that offers no TLS.
        wants_tls = server.has_extn("starttls") or parts.username
        if parts.scheme == "smtp" and host not in _THIS_MACHINE and wants_tls:
            server.starttls(context=ssl.create_default_context())
        if parts.username:
            server.login(unquote(parts.username), unquote(parts.password or ""))
        server.send_message(message)
