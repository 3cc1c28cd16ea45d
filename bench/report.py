"""Print the median of saved runs of the benchmark as Markdown, and draw it."""

import os
import re
from collections import Counter
from pathlib import Path

from cyclopts import App

from bench import chart, results, table
from bench.program import run_program
from bench.workloads import WRITE_SECONDS
from hubbub.core.errors import Problem

_MARKED = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end of results -->)", re.DOTALL)

app = App(name="python -m bench.report", help=__doc__, version_flags=())


@app.default
def main(*files: Path, svg: Path | None = None, into: Path | None = None) -> None:
    """Runs on the huge site are set against those on the large one.

    Args:
        files: What `python -m bench` saved.
        svg: Write the chart to this file.
        into: Put the chart and the tables in this page, between `<!-- results -->` and `<!-- end of results -->`.
    """
    runs = list(map(results.load, files))
    if not (on_large := [run for run in runs if run.size == "large"]):
        raise Problem("Name the results of at least one run on the large site.")
    large = results.median_of(on_large)
    parts = [_basis(large), table.rates(large), table.figures(large)]
    on_huge = [run for run in runs if run.size == "huge"]
    for readers in dict.fromkeys(run.readers for run in on_huge):
        huge = results.median_of([run for run in on_huge if run.readers == readers])
        parts.append(table.growth(large, huge))
    text = "\n\n".join(parts)
    print(text)
    if svg:
        svg.write_text(chart.draw(large))
    if into:
        if svg:
            text = (
                f"![Each workload's rate against its target]({os.path.relpath(svg, into.parent)})\n\n{text}"
            )
        page, found = _MARKED.subn(lambda _: f"\n{text}\n\n", into.read_text())
        if not found:
            raise Problem(f"{into} has no `<!-- results -->` and `<!-- end of results -->` lines.")
        into.write_text(page)


def _basis(run: results.Run) -> str:
    rows = [row for row in (*run.rates, *run.figures) if not row.name.endswith(table.COMPRESSED)]
    usual = max(Counter(row.runs for row in rows).most_common(1), default=(1,))[0]
    sentences = [f"The median of {usual} runs." if usual > 1 else "One run."]
    for count in sorted({row.runs for row in rows} - {usual}):
        sentences.append(f"From {count}: {', '.join(f'`{row.name}`' for row in rows if row.runs == count)}.")
    if run.longest < WRITE_SECONDS:
        sentences.append(f"Rows were cut to {run.longest} s, so these figures are only a guide.")
    return " ".join([*sentences, table.CPU_NOTE])


if __name__ == "__main__":
    run_program(app)
