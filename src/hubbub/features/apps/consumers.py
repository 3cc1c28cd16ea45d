"""Clears the codes and access tokens that have expired."""

from hubbub.features.apps import tokens
from hubbub.infra.events import Job

JOBS = [Job("expire app tokens", 600, lambda stores: tokens.expire(stores.db))]
