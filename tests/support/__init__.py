"""What tests share: running sites, API clients and polling."""

import pytest

pytest.register_assert_rewrite("tests.support.client", "tests.support.site")

from tests.support.client import PASSWORD, Client, unique  # noqa: E402
from tests.support.waiting import eventually, eventually_async  # noqa: E402

__all__ = ["PASSWORD", "Client", "eventually", "eventually_async", "unique"]
