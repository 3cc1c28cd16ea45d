"""Times the routes: each cold in a process of its own, and then all warm in one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from litestar.types import ASGIApp

from bench import checks
from bench.sites import say
from bench.sweep.calls import message_for
from bench.sweep.cases import Case
from bench.sweep.findings import Clock, Finding
from bench.sweep.process import Cost, Refused, WebProcess, new_process
from bench.sweep.scene import Scene
from bench.sweep.wire import Message

WARM_ROUNDS = 3
# A cold time over the limit is taken twice more, and the median stands.
COLD_RETRIES = 2
# Reads come before the writes that would change what they find.
_STAGES = {"alone": "Setting up", "read": "Reads", "write": "Writes", "last": "Writes that spoil the site"}


class _Trial:
    def __init__(self, scene: Scene, size: str, case: Case) -> None:
        self._scene = scene
        self.case = case
        self.finding = Finding(size, str(case), exemption=case.exemption)
        self._read: Message | None = None

    def message(self) -> Message:
        """A read is the same every time. A write is new, so that it has something to do."""
        message = self._read or message_for(self._scene, self.case)
        if self.case.route.method == "GET" and "alone" not in self.case.route.notes:
            self._read = message
        return message

    def cold(self, app: ASGIApp) -> Cost:
        message = self.message()
        with new_process(self._scene, app) as process:
            self._scene.empty_valkey()
            return self.time(process, message)

    def time(self, process: WebProcess, message: Message) -> Cost:
        return process.time(message, is_missing="missing" in self.case.route.notes)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except Refused as refused:
            self.finding.fault = str(refused)
            say(f"    {self.case}: {refused}")


def time_routes(scene: Scene, app: ASGIApp, size: str, cases: Sequence[Case], by: Clock) -> list[Finding]:
    stages = _stages(scene, size, cases)
    for stage, of_stage in stages.items():
        checks.drained(scene.site)
        say(f"  {_STAGES[stage]}: {len(of_stage)}")
        _cold(app, of_stage, by, retries=0 if stage == "last" else COLD_RETRIES)
        if stage != "last" and of_stage:
            _warm(scene, app, of_stage)
    return [trial.finding for of_stage in stages.values() for trial in of_stage]


def try_routes(scene: Scene, app: ASGIApp, size: str, cases: Sequence[Case]) -> list[Finding]:
    """Calls each once, to see that it succeeds."""
    trials = [trial for of_stage in _stages(scene, size, cases).values() for trial in of_stage]
    with new_process(scene, app) as process:
        for trial in trials:
            with trial.noting_faults():
                trial.time(process, trial.message())
    return [trial.finding for trial in trials]


def _stages(scene: Scene, size: str, cases: Sequence[Case]) -> dict[str, list[_Trial]]:
    stages: dict[str, list[_Trial]] = {stage: [] for stage in _STAGES}
    for case in cases:
        usual = "read" if case.route.method == "GET" else "write"
        stages[next(iter(case.route.notes & stages.keys()), usual)].append(_Trial(scene, size, case))
    return stages


def _cold(app: ASGIApp, trials: Sequence[_Trial], by: Clock, retries: int) -> None:
    for trial in trials:
        if trial.case.has_cold_run:
            with trial.noting_faults():
                costs = [trial.cold(app)]
                trial.finding.cold = costs[0]
                if trial.finding.is_over(by):
                    costs += (trial.cold(app) for _ in range(retries))
                    trial.finding.cold = _median(costs)
                    say(f"    {trial.case}: {trial.finding.cold}")


def _warm(scene: Scene, app: ASGIApp, trials: Sequence[_Trial]) -> None:
    """In rounds, the first of which is not counted. So a page that is cached for a moment has expired again."""
    costs: dict[_Trial, list[Cost]] = {trial: [] for trial in trials}
    with new_process(scene, app) as process:
        for round_ in range(1 + WARM_ROUNDS):
            for trial in trials:
                if not (trial.finding.fault or (trial.case.exemption and round_ > 1)):
                    with trial.noting_faults():
                        costs[trial].append(trial.time(process, trial.message()))
    for trial in trials:
        if not trial.finding.fault:
            trial.finding.warm = _median(costs[trial][1:])


def _median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))
