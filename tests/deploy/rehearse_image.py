"""Runs the image that `./dev rehearse image` has built, as the compose file would."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.deploy.support import KEY_FILE, Job, compose_services, run
from tests.e2e.certificates import make_certificate
from tests.e2e.server import ROOT, STOP_TIMEOUT_SECONDS, eventually

IMAGE = "localhost/sixhop"
# Connects to the address $0 and $1, and asks for the metrics. The image has no HTTP client.
SCRAPE = r'exec 3<>"/dev/tcp/$0/$1" && printf "GET /metrics HTTP/1.0\r\n\r\n" >&3 && cat <&3'


class Container:
    """A container of the image, with the compose file's settings and a volume that outlasts it."""

    def __init__(self, network, folder):
        self.service = compose_services()["sixhop"]
        image = json.loads(run("buildah", "inspect", "--type", "image", IMAGE).stdout)
        self.config = image["Docker"]["config"]
        self.network = network
        self.volume = folder / "volume"
        self.log = folder / "log"
        self.mounts = []
        self._server = None

    def up(self):
        self._name = run("buildah", "from", "--pull-never", IMAGE).stdout.decode().strip()
        self.root = Path(run("buildah", "mount", self._name).stdout.decode().strip())
        (volume,) = self.service["volumes"]
        target = volume.split(":")[1]
        assert list(self.config["Volumes"]) == [target]
        # Docker fills a new volume from the image, owner and mode included.
        if not self.volume.exists():
            run("cp", "--archive", self.root / target.lstrip("/"), self.volume)
        self._prefix = [
            *("nsenter", f"--net=/run/netns/{self.network}", "buildah", "run"),
            *(f"--volume={mount}" for mount in [f"{self.volume}:{target}", *self.mounts]),
            *(f"--cap-drop={name}" for name in self.service["cap_drop"]),
            *(f"--env={name}={value}" for name, value in self.service["environment"].items()),
            *(self._name, "--"),
        ]
        command = self.service.get("entrypoint", self.config["Entrypoint"])
        command = command + self.service.get("command", self.config["Cmd"] or [])
        with self.log.open("ab") as log:
            self._server = subprocess.Popen(
                self._prefix + command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        eventually(lambda: self.healthy() or self._server.poll() is not None)
        assert self.healthy(), self.log.read_text()

    def exec(self, *command, **options):
        return run(*self._prefix, *command, **options)

    def healthy(self):
        return self.exec(*self.config["Healthcheck"]["Test"][1:], check=False).returncode == 0

    def server_pid(self):
        pids = run("ip", "netns", "pids", self.network).stdout.decode().split()
        (pid,) = (pid for pid in pids if Path(f"/proc/{pid}/comm").read_text() == "sixhop-server\n")
        return int(pid)

    def stop(self, signal_number):
        os.kill(self.server_pid(), signal_number)
        return self._server.wait(STOP_TIMEOUT_SECONDS)

    def down(self):
        if self._server.poll() is None:
            self.stop(signal.SIGKILL)
        run("buildah", "rm", self._name)


@pytest.fixture
def container(tmp_path):
    # The server listens on every address, so it gets a network with nothing else in it.
    network = f"sixhop-{os.getpid()}"
    run("ip", "netns", "add", network)
    container = Container(network, tmp_path)
    try:
        run("ip", "-netns", network, "link", "set", "lo", "up")
        container.up()
        yield container
    finally:
        container.down()
        run("ip", "netns", "delete", network)


def test_the_image_keeps_its_data_and_key_from_one_container_to_the_next(container):
    key = container.exec("cat", KEY_FILE).stdout.decode().strip()
    assert container.exec("stat", "--format=%a %u", KEY_FILE).stdout == b"600 6606\n"
    status = Path(f"/proc/{container.server_pid()}/status").read_text()
    assert "Uid:\t6606\t6606" in status
    assert "CapEff:\t0000000000000000" in status
    assert container.exec("sh", "-c", "command -v g++ || command -v cmake", check=False).returncode

    def from_outside(*arguments, **options):
        # Docker forwards a published port to the container's own address, not to its 127.0.0.1.
        port = container.service["ports"][0].split(":")[2].removesuffix("/tcp")
        command = ["env", "-i", "/usr/bin/sixhop", "--address", f"127.0.0.2:{port}", *arguments]
        return container.exec(*command, **options)

    assert b"UNAUTHENTICATED" in from_outside("--json", "collection", "list", check=False).stderr
    job = Job(lambda *arguments, **options: from_outside("--api-key", key, *arguments, **options))
    job.load()
    job.check()
    job.check_backup()
    # Inside the container the CLI needs no flag.
    assert container.exec("sixhop", "count", "docs").stdout.split()[0] == b"12000"

    port = container.service["environment"]["SIXHOP_METRICS_LISTEN"].split(":")[1]
    metrics = container.exec("bash", "-c", SCRAPE, "127.0.0.2", port).stdout
    assert b'sixhop_collection_points{collection="docs"} 12000' in metrics

    # Compose makes the root read-only, which buildah cannot: see that nothing was written there.
    writable = [container.root / path.lstrip("/") for path in container.service["tmpfs"]]
    owned = run("find", container.root, "-uid", "6606", "-type", "f").stdout.decode().split()
    assert [path for path in owned if not any(map(Path(path).is_relative_to, writable))] == []

    assert container.stop(signal.SIGTERM) == 0
    assert not container.healthy()
    container.exec(*container.config["Entrypoint"], "--salvage")
    container.down()
    container.up()
    job.check()
    assert key not in container.log.read_text()


def test_the_docs_override_turns_on_tls_and_stays_healthy(container, tmp_path):
    block = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)[1]
    override = yaml.safe_load(block.replace("db.example.com", "localhost"))["services"]["sixhop"]
    folder = tmp_path / "tls"
    folder.mkdir()
    make_certificate(folder, "server", make_certificate(folder, "ca"))
    run("chown", "--recursive", "6606", folder)

    container.down()
    container.service["environment"] |= override["environment"]
    container.mounts = [f"{folder}:{override['volumes'][0].split(':', 1)[1]}"]
    container.up()
    container.exec("sixhop", "collection", "list")
    assert container.exec("env", "-i", "/usr/bin/sixhop", "health", check=False).returncode == 1
