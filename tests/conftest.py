"""Fixtures for every test. The servers and the browser are real."""

import os
from contextlib import ExitStack, closing
from functools import partial

import pytest
from playwright.sync_api import sync_playwright

from hubbub.infra.settings import Settings
from hubbub.infra.stores import open_stores
from hubbub.runtime.embedded.postgres import Postgres
from tests.support import waiting
from tests.support.browser import chromium
from tests.support.commands import environment
from tests.support.database import Databases
from tests.support.given_server import SETTING, ReusedDatabases
from tests.support.site import Site
from tests.support.world import World

LOG_CHARACTERS_SHOWN = 6000


@pytest.fixture(scope="session")
def databases(tmp_path_factory):
    if url := os.environ.get(SETTING):
        with closing(ReusedDatabases(url)) as reused:
            yield reused
        return
    folder = tmp_path_factory.getbasetemp()
    # Each parallel worker has a folder of its own inside the run's. They all lease the one server.
    data = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "shared"
    data.mkdir(exist_ok=True)
    server = Postgres(Settings.from_env(environment(data=data)))
    server.acquire()
    try:
        server.wait_until_ready()
        yield Databases(server)
    finally:
        server.release()


@pytest.fixture(scope="session")
def _sites(request, tmp_path_factory):
    if request.config.pluginmanager.has_plugin("tests.cluster.plugin"):
        make = request.getfixturevalue("cluster_site")
    else:
        make = partial(Site, databases=request.getfixturevalue("databases"))

    def start(stack, *, web=True, worker=True, workers=1, **settings):
        site = make(tmp_path_factory.mktemp("site"), **settings)
        stack.callback(site.close)
        if worker:
            site.start_worker()
        if web:
            site.start_web(workers)
        return site

    return start


@pytest.fixture(scope="session")
def site(_sites):
    """A running site that tests share: two web processes and a worker. Use unique names, and stop nothing."""
    with ExitStack() as stack:
        yield _sites(stack, workers=2)


@pytest.fixture
def new_site(_sites, request):
    """Makes sites for one test: `new_site(web=True, worker=True, workers=1, signup="closed", ...)`."""
    made = request.node.sites = []
    with ExitStack() as stack:

        def make(**options):
            made.append(_sites(stack, **options))
            return made[-1]

        yield make


@pytest.fixture(scope="module")
def module_site(_sites):
    """Like `new_site`, for a module's own fixture: its sites last until the module's tests are done."""
    with ExitStack() as stack:
        yield lambda **options: _sites(stack, **options)


@pytest.fixture
async def stores(new_site):
    """Stores in this process, on a fresh database and Valkey, with no worker."""
    async with open_stores(new_site(web=False, worker=False).settings) as opened:
        yield opened


@pytest.fixture
def world(stores):
    """Factories on `stores`, and a worker that runs only when asked."""
    return World(stores)


@pytest.fixture(scope="session")
def eventually():
    return waiting.eventually


@pytest.fixture(scope="session")
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Playwright keeps an event loop running in this thread, and no async test can run while it does."""
    items.sort(key=lambda item: "browser" in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Show a failed test's site logs, where the cause of a 500 is."""
    report = yield
    if report.failed:
        used = [value for value in getattr(item, "funcargs", {}).values() if isinstance(value, Site)]
        for site in {*used, *getattr(item, "sites", ())}:
            report.sections.append((f"Logs in {site.folder}", site.logs()[-LOG_CHARACTERS_SHOWN:]))
    return report
