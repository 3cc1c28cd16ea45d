"""A real Kafka broker in KRaft mode on loopback, from Apache's own artifacts."""

import base64
import fcntl
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from hubbub.infra.settings import Settings
from tests.support.commands import free_port

VERSION = "4.4.0"
START_SECONDS = 120
STOP_SECONDS = 30

POM = f"""
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>hubbub</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
# The optimising compiler and a parallel collector would take the cores that the site under test needs.
JAVA_OPTIONS = [
    "-Xmx384m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]


def program(name, package):
    if not (path := shutil.which(name)):
        raise RuntimeError(f"Kafka needs `{name}`, which is not on the PATH. On Debian, install {package}.")
    return path


def install():
    """The folder of the broker's jars, downloaded on first use."""
    cache = Settings.from_env().cache
    jars = cache / f"kafka-{VERSION}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "kafka.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                Path(scratch, "pom.xml").write_text(POM)
                maven = [program("mvn", "maven"), "--batch-mode", "--quiet", COPY_JARS]
                run([*maven, "-DoutputDirectory=jars", "-DincludeScope=runtime"], "download Kafka", scratch)
                Path(scratch, "jars").rename(jars)
    return jars


def run(command, purpose, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"Could not {purpose}:\n{done.stdout}{done.stderr}")


class Kafka:
    def __init__(self, folder: Path):
        self.folder = Path(folder).resolve()
        self.port, self.controller_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.env = {"HUBBUB_KAFKA_BROKERS": self.address}
        self.process = None

    def start(self):
        """Returns once it takes connections. After `stop` or `kill`, it has the same ports and data."""
        java = [program("java", "openjdk-17-jre-headless"), *JAVA_OPTIONS, "-cp", f"{install()}/*"]
        self.folder.mkdir(parents=True, exist_ok=True)
        config, log = self.folder / "server.properties", self.folder / "kafka.log"
        config.write_text("".join(f"{name}={value}\n" for name, value in self._config().items()))
        if not (self.folder / "data/meta.properties").exists():
            cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "--config", config]
            run([*java, *storage], "format Kafka's storage (it needs Java 17 or later)", self.folder)
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [*java, "kafka.Kafka", config],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._listens():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _config(self):
        controller = f"127.0.0.1:{self.controller_port}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.address}",
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            # A broker that was killed can register again only once its old session has run out.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 2**21,
            "log.index.size.max.bytes": 2**18,
            "num.network.threads": 1,
            "num.io.threads": 2,
            "background.threads": 2,
        }
