"""The cluster's compose file, whose settings run here as processes on loopback."""

import re
from contextlib import ExitStack

import pytest

from sixhop import Client
from tests.cluster.broker import Broker
from tests.deploy.support import COMPOSE, DEPLOY, KEY_FILE, Job, compose_services, run
from tests.e2e.server import ROOT, Server

NODES = "abc"


@pytest.fixture(scope="module")
def services():
    if not COMPOSE.exists():
        pytest.skip("docker-compose is not installed")
    return compose_services(DEPLOY / "cluster")


def test_only_the_nodes_are_published_and_on_loopback(services):
    ports = {name: service.get("ports") for name, service in services.items()}
    expected = {name: [f"127.0.0.1:{6606 + n}:6606/tcp"] for n, name in enumerate(NODES)}
    assert ports == expected | {"kafka": None}


def test_no_service_has_privileges_and_each_keeps_its_data_in_a_volume(services):
    for name, service in services.items():
        assert service["cap_drop"] == ["ALL"]
        assert service["security_opt"] == ["no-new-privileges:true"]
        ((source, target, _),) = (volume.split(":") for volume in service["volumes"])
        folder = service["environment"]["SIXHOP_DATA_DIR" if name in NODES else "KAFKA_LOG_DIRS"]
        assert not source.startswith("/") and folder.startswith(target)


def test_the_image_is_the_kafka_that_the_tests_run(services):
    version = services["kafka"]["image"].split(":")[1]
    assert f"<version>{version}</version>" in (ROOT / "tests/cluster/pom.xml").read_text()


@pytest.mark.usefixtures("kafka")
def test_the_settings_make_a_cluster(services, tmp_path, bin_dir, monkeypatch):
    names = ["kafka:9092", "127.0.0.1:9093", *(f"{name}:6606" for name in NODES)]
    broker = Broker(tmp_path / "kafka")
    places = {name: broker.reserve_address() for name in names}
    places |= {"0.0.0.0:9092": places["kafka:9092"], "/var/lib": str(tmp_path)}

    def here(text):
        return re.sub("|".join(map(re.escape, places)), lambda match: places[match[0]], text)

    broker.settings = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): here(value)
        for name, value in services["kafka"]["environment"].items()
    }
    (tmp_path / "sixhop").mkdir()
    monkeypatch.setenv("SIXHOP_API_KEY_FILE", here(KEY_FILE))  # As the image does.
    with ExitStack() as stack:
        stack.enter_context(broker)
        for name in NODES:
            environment = {key: here(value) for key, value in services[name]["environment"].items()}
            for key, value in environment.items():
                monkeypatch.setenv(key, value)
            node = Server(environment["SIXHOP_DATA_DIR"], bin_dir)
            node.address = places[f"{name}:6606"]
            stack.enter_context(node)

        def through(name):
            command = [bin_dir / "sixhop", "--address", places[f"{name}:6606"]]
            return Job(lambda *arguments, **options: run(*command, *arguments, **options))

        through("a").load()
        through("c").check()
        key = (tmp_path / "sixhop/api-key").read_text().strip()
        with Client(places["b:6606"], key) as db:
            nodes = db.cluster_status().nodes
        assert [(node.id, node.up) for node in nodes] == [(name, True) for name in NODES]
