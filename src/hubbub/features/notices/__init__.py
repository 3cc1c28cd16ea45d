"""Stores of notices to one account, and of conversations with moderators. Nothing here authorises."""
