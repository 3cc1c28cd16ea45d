"""Counts kept by each process and added up in PostgreSQL, so that they span machines and outlast Valkey."""

from hubbub.infra.metrics.tally import Tally

__all__ = ["Tally"]
