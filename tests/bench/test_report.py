"""Saved runs are combined into their median, and set against their targets."""

from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from bench import report, results
from bench.results import Figure, Rate, Run
from bench.usage import KINDS
from hubbub.core.errors import Problem


def rate(name, per_second, **fields):
    return Rate(name, name, per_second, per_second / 1000, 1, 2, 100, dict.fromkeys(KINDS, 1), **fields)


def run(votes, start, size="large", faults=()):
    rates = [
        rate("floor", 1000),
        rate("votes", votes, target=0.3, faults=list(faults)),
        rate("a<b", 100, twin="votes"),
    ]
    figure = Figure("start", "Start", start, f"{start} s", "3 s", start < 3)
    return Run(size, 2, 2, 60, rates=rates, figures=[figure])


def test_the_median_leaves_out_rows_that_do_not_count():
    runs = [run(100, 9), run(400, 1), run(320, 2), run(9000, 4, faults=["lost"])]
    median = results.median_of(runs)
    assert (median.rates[1].rate, median.rates[1].runs, median.rates[1].faults) == (320, 3, [])
    assert (median.figures[0].measured, median.figures[0].is_met) == ("4 s", False)
    assert results.median_of(runs[3:]).rates[1].faults == ["lost"]
    with pytest.raises(Problem, match="workers"):
        results.median_of([runs[0], replace(runs[1], workers=4)])


def test_the_report_fills_a_page_and_draws_each_row_that_has_a_target(tmp_path):
    runs = [run(100, 9), run(400, 1), run(320, 2), run(240, 1, "huge")]
    files = [tmp_path / f"{number}.json" for number in range(len(runs))]
    for each, file in zip(runs, files, strict=True):
        each.save(file)
    page, svg = tmp_path / "page.md", tmp_path / "chart.svg"
    page.write_text("Before\n<!-- results -->\nOld\n<!-- end of results -->\nAfter\n")
    report.main(*files, svg=svg, into=page)
    text = page.read_text()
    assert text.startswith("Before\n") and text.endswith("After\n") and "Old" not in text
    assert "The median of 3 runs." in text
    assert "| votes | 320 | 0.320 | 0.30 |" in text
    assert "](chart.svg)" in text
    assert "62% of target" in text
    assert "| votes | 320 | 240 | -25% |" in text
    bars = ElementTree.parse(svg).findall("{*}rect")[1:]
    assert [bar.get("class") for bar in bars] == ["met", "missed"]
