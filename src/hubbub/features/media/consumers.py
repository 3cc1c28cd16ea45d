"""Clears uploads that were never used, or are no longer."""

from hubbub.features.media import purge, scratch
from hubbub.infra.events import Job

JOBS = [
    Job("erase expired uploads", 10, purge.sweep),
    Job("clear abandoned uploads", 600, lambda stores: scratch.clear_abandoned(stores.settings.data)),
]
