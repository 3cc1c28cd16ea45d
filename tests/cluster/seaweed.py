"""SeaweedFS as an S3 server with one bucket, which refuses every request that its keys did not sign."""

import json
import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import httpx
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.cluster.parts import Part, listens, spare_port
from tests.support.installing import from_conda

BUCKET = "hubbub"
PREFIX = "media"
REGION = "us-east-1"


class Seaweed(Part):
    def __init__(self, folder: Path):
        super().__init__(folder)
        self._ports = {
            f"{server}.{kind}": spare_port()
            for server in ("master", "volume", "filer", "s3")
            for kind in ("port", "port.grpc")
        }
        self.url = f"http://127.0.0.1:{self._ports['s3.port']}"
        self._key, self._secret = secrets.token_hex(10), secrets.token_hex(20)

    @property
    def env(self):
        """With its own keys and endpoint, the S3 client looks nowhere else for either."""
        return {
            "HUBBUB_MEDIA_URL": f"s3://{BUCKET}/{PREFIX}",
            "AWS_ENDPOINT": self.url,
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": self._key,
            "AWS_SECRET_ACCESS_KEY": self._secret,
        }

    def bucket(self, prefix=PREFIX):
        return S3Store(
            BUCKET,
            prefix=prefix,
            endpoint=self.url,
            region=REGION,
            access_key_id=self._key,
            secret_access_key=self._secret,
            client_options={"allow_http": True, "timeout": timedelta(seconds=10)},
            retry_config={"max_retries": 0},
        )

    def keys(self, prefix=PREFIX):
        return sorted(found["path"] for found in self.bucket(prefix).list().collect())

    def command(self):
        identity = {
            "name": "hubbub",
            "credentials": [{"accessKey": self._key, "secretKey": self._secret}],
            "actions": ["Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        return [
            from_conda("seaweedfs") / "weed",
            *("server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.preStopSeconds=0"),
            *("-master.raftHashicorp", "-master.electionTimeout=1s", "-volume.minFreeSpace=200MiB"),
            *("-filer", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-s3", "-s3.config=s3.json", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]

    def stop(self):
        """Asked to stop, it lingers for half a minute. What it has acknowledged is in its files by then."""
        self.kill()

    def is_ready(self):
        if listens(self._ports["s3.port"]):
            with suppress(httpx.TransportError, BaseError, OSError):
                # A bucket is a folder of the filer's.
                httpx.post(f"http://127.0.0.1:{self._ports['filer.port']}/buckets/{BUCKET}/", trust_env=False)
                self.bucket("probe").put("ready", bytes(4096))
                return True
        return False
