"""Looks into inboxes through the API."""

from hubbub.features.accounts.tokens import credential_of


def account_id(member):
    return credential_of(member.token).account_id


def kinds(member):
    return [item["kind"] for item in member.read("/v1/inbox")["items"]]


def stored_unread(site, member):
    """The count that the header shows. Unlike opening the inbox, reading it corrects nothing."""
    return site.sql("SELECT unread FROM accounts WHERE id = $1", account_id(member))[0][0]
