"""Clears fresh items that every shared copy now holds."""

from hubbub.features.things import fresh
from hubbub.infra.events import Job

JOBS = [Job("expire fresh items", 10, lambda stores: fresh.expire(stores.db))]
