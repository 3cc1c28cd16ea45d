"""The tests' usual sites, on stores that they share."""

from types import SimpleNamespace

from tests.support.database import Databases, sql
from tests.support.site import Site


class PairDatabases(Databases):
    def __init__(self, patroni):
        self.url = patroni.url
        super().__init__(SimpleNamespace(url=patroni.url()))

    def create(self, migrated=True):
        name = super().create(migrated)
        if migrated:
            sql(self.url(name), "UPDATE site SET cache_key = DEFAULT")  # The template's would be shared.
        return name


def use_replica(site):
    site.env["HUBBUB_DATABASE_REPLICA_URL"] = site.settings.database_url
    site.settings = site.settings.from_env(site.env)


class SiteOnCluster(Site):
    """Stopping or flushing its Valkey does so for every site."""

    def __init__(self, folder, databases, valkey, **settings):
        self._cluster, self._is_closing = valkey, False
        super().__init__(folder, databases, **{"valkey_url": valkey.url, **settings})
        if isinstance(databases, PairDatabases):
            use_replica(self)

    def start_valkey(self):
        self._cluster.start()

    def stop_valkey(self):
        if not self._is_closing:
            self._cluster.stop()

    def flush_valkey(self):
        for node in self._cluster.primaries():
            node("FLUSHALL")

    def close(self):
        self._is_closing = True
        super().close()
