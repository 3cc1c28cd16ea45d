"""Clears uploads that were never used, or are no longer."""

from hubbub.features.media import direct, purge, scratch
from hubbub.infra.events import Job

JOBS = [
    Job("erase expired uploads", 10, purge.sweep),
    Job("clear stray files in the bucket", 20, direct.clear_strays),
    Job("clear abandoned uploads", 600, lambda stores: scratch.clear_abandoned(stores.settings.data)),
]
