import asyncio
from functools import partial

import pytest

from bench import sites
from hubbub.features.demo import actions, large
from hubbub.infra.stores import open_stores
from hubbub.runtime.servers import running_servers

SCALE = large.Scale(
    accounts=100, communities=3, joined=2, posts=100, votes=500, comments=600, big_thread=500, words=1000
)


@pytest.fixture(scope="module")
def bench_data(tmp_path_factory):
    """The folder of a site like the large one, but tiny."""
    data = tmp_path_factory.mktemp("bench")

    async def build(servers):
        await servers.migrate()
        async with open_stores(servers.settings) as stores:
            generate = partial(large.generate, scale=SCALE)
            await actions.fill(
                stores, generate, [], lambda made: (data / "tokens").write_text("\n".join(made))
            )

    with running_servers(sites.settings_for(data)) as servers:
        asyncio.run(build(servers))
    return data
