"""The benchmark's own checks must pass on a sound run, and fail on each kind of unsound one."""

import shutil

import pytest

from bench import checks, sites
from bench.client import fault_in_answer
from bench.measure import measure
from bench.traffic import Traffic
from bench.wrk import Load

pytestmark = pytest.mark.skipif(not shutil.which("wrk"), reason="wrk is not installed")


@pytest.fixture(scope="module")
def bench_site(bench_data):
    with pytest.MonkeyPatch.context() as patch, sites.running(bench_data, workers=1) as site:
        # How fast the site is has no bearing here.
        patch.setattr(checks, "DRAIN_SECONDS", checks.PATIENCE_SECONDS)
        patch.setattr("bench.measure.PACE_KEPT", 0)
        yield site


@pytest.mark.parametrize("html", [False, True])
def test_items_are_counted_in_every_kind_of_page(bench_site, html):
    traffic = Traffic(bench_site)
    for requests in (traffic.listing, traffic.home, traffic.big_thread):
        request = requests(html)[0]
        assert fault_in_answer(bench_site.port, request) is None
        assert fault_in_answer(bench_site.port, request._replace(compressed=True)) is None
        assert "items" in fault_in_answer(bench_site.port, request._replace(fewest=request.fewest + 1))
    assert "404" in fault_in_answer(bench_site.port, request._replace(path="/v1/nothing"))


def test_votes_count_only_if_each_is_a_flip_and_the_totals_agree(bench_site):
    def faults(requests):
        return " ".join(
            measure(bench_site, Load(bench_site.port, requests, ordered=True, rate=200), 2).faults
        )

    flips = Traffic(bench_site).votes_on_one_post()
    assert faults(flips) == ""
    bench_site.sql("UPDATE comments SET ups = ups + 1 WHERE id = (SELECT min(id) FROM comments)")
    found = faults([flips[0], flips[0]._replace(token="wrong")])
    assert "acknowledged, but" in found
    assert "error statuses" in found
    assert "1 totals differ" in found
