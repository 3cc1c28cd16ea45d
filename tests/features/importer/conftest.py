from contextlib import ExitStack
from itertools import count

import pytest

from tests.support import archives


@pytest.fixture(scope="package")
def archive_site(_sites):
    """Has no worker, so whatever is served was put there by the import itself."""
    with ExitStack() as stack:
        site = _sites(stack, worker=False)
        yield site
        site.cli("check")


@pytest.fixture
def load(archive_site, tmp_path):
    """Imports these records as one file, and returns the finished command."""
    numbers = count()

    def run(records, *options, check=True):
        path = archives.write(tmp_path / f"{next(numbers)}.jsonl", records)
        return archive_site.cli("import", path, *options, check=check)

    return run
