"""A real Kafka broker in KRaft mode on loopback, from Apache's own artifacts."""

import base64
import shutil
import subprocess
import uuid
from pathlib import Path

from tests.cluster.parts import Part, listens, spare_port
from tests.support.installing import Missing, installed

VERSION = "4.4.0"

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
        raise Missing(f"Kafka needs `{name}`, which is not on the PATH. On Debian, install {package}.")
    return path


def run(command, purpose, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise Missing(f"Could not {purpose}:\n{done.stdout}{done.stderr}")


def download(folder):
    maven = [program("mvn", "maven"), "--batch-mode", "--quiet", COPY_JARS]
    folder.mkdir()
    (folder / "pom.xml").write_text(POM)
    run([*maven, "-DoutputDirectory=.", "-DincludeScope=runtime"], "download Kafka", folder)


class Kafka(Part):
    def __init__(self, folder: Path):
        super().__init__(folder.resolve())
        self.port, self.controller_port = spare_port(), spare_port()
        self.address = f"127.0.0.1:{self.port}"

    @property
    def env(self):
        return {"HUBBUB_KAFKA_BROKERS": self.address}

    def command(self):
        java = [program("java", "openjdk-17-jre-headless"), *JAVA_OPTIONS]
        java += ["-cp", f"{installed(f'kafka-{VERSION}-jars', download)}/*"]
        config = self.folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in self._config().items()))
        if not (self.folder / "data/meta.properties").exists():
            cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "--config", config]
            run([*java, *storage], "format Kafka's storage (it needs Java 17 or later)", self.folder)
        return [*java, "kafka.Kafka", config]

    def is_ready(self):
        return listens(self.port)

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
