"""A real SMTP server on loopback, and sites that send through it."""

import email
import email.policy
import re
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from tests.support.commands import free_port
from tests.support.waiting import eventually


class Mailbox:
    """Refuses every address that starts with `nobody`."""

    def __init__(self, host="127.0.0.1"):
        self.host = host
        self.port = free_port()
        self.url = f"smtp://{host}:{self.port}"
        self.messages = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    @contextmanager
    def listening(self, **options):
        controller = Controller(
            self, hostname=self.host, port=self.port, server_hostname="localhost", **options
        )
        controller.start()
        try:
            yield self
        finally:
            controller.stop()

    def take_link(self, address):
        """The link in the next mail to this address."""
        message = eventually(lambda: [m for m in self.messages if m["To"] == address])[0]
        self.messages.remove(message)
        return re.search(r"https?://\S+", message.get_content())[0]
