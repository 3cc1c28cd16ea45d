"""With `pytest -p tests.cluster.plugin`, the sites of any test run on Patroni, Valkey Cluster, Kafka and S3."""

from functools import partial

import pytest

from tests.cluster.rig import Stores
from tests.cluster.sites import PairDatabases, SiteOnCluster


@pytest.fixture(scope="session")
def cluster_site(tmp_path_factory):
    with Stores(tmp_path_factory.mktemp("stores")) as stores, pytest.MonkeyPatch.context() as patch:
        settings = {}
        for name, value in (stores.kafka.env | stores.s3.env).items():
            if name.startswith("HUBBUB_"):
                settings[name.removeprefix("HUBBUB_").lower()] = value
            else:
                patch.setenv(name, value)
        databases = PairDatabases(stores.postgres)
        yield partial(SiteOnCluster, databases=databases, valkey=stores.valkey, **settings)
