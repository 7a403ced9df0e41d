"""The compose file and what it mounts. `./dev rehearse` runs the image itself."""

import json
import os
import stat
from pathlib import Path

import pytest
import yaml

from tests.deploy.support import COMPOSE, compose_services, run


@pytest.fixture(scope="module")
def services():
    if not COMPOSE.exists():
        pytest.skip("docker-compose is not installed")
    return compose_services()


def mounted(service, path):
    """The project's file or folder that the service finds at `path`."""
    for source, target, _ in (volume.split(":") for volume in service["volumes"]):
        if Path(path).is_relative_to(target):
            return Path(source) / Path(path).relative_to(target)
    raise AssertionError(f"nothing is mounted at {path}")


def read_yaml(folder):
    (path,) = folder.glob("*.yaml")
    return yaml.safe_load(path.read_text())


def test_only_the_server_starts_by_default(services):
    profiles = {name: service.get("profiles") for name, service in services.items()}
    assert profiles == {"sixhop": None, "prometheus": ["monitoring"], "grafana": ["monitoring"]}


def test_only_ports_with_a_login_are_published_and_on_loopback(services):
    ports = {port for service in services.values() for port in service.get("ports", [])}
    assert ports == {"127.0.0.1:6606:6606/tcp", "127.0.0.1:3000:3000/tcp"}


def test_no_service_has_privileges_or_writes_to_the_checkout(services):
    for service in services.values():
        assert service["cap_drop"] == ["ALL"]
        assert service["security_opt"] == ["no-new-privileges:true"]
        for source, _, mode in (volume.split(":") for volume in service["volumes"]):
            assert not source.startswith("/") or (Path(source).exists() and mode == "ro")


def test_prometheus_scrapes_the_servers_metrics_port(services):
    config = mounted(services["prometheus"], "/etc/prometheus/prometheus.yml")
    port = services["sixhop"]["environment"]["SIXHOP_METRICS_LISTEN"].split(":")[1]
    (job,) = yaml.safe_load(config.read_text())["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"sixhop:{port}"]}]


def test_grafana_finds_prometheus_and_the_dashboard(services):
    grafana = services["grafana"]
    (source,) = read_yaml(mounted(grafana, "/etc/grafana/provisioning/datasources"))["datasources"]
    assert (source["url"], source["isDefault"]) == ("http://prometheus:9090", True)
    (provider,) = read_yaml(mounted(grafana, "/etc/grafana/provisioning/dashboards"))["providers"]
    home = mounted(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert home.parent == mounted(grafana, provider["options"]["path"])
    assert json.loads(home.read_text())["panels"]


def test_grafana_gets_a_password_of_its_own_and_keeps_it(services, tmp_path):
    shell, script, _ = services["grafana"]["entrypoint"]

    def password(folder):
        folder.mkdir(exist_ok=True)
        return run(
            *(shell, mounted(services["grafana"], script)),
            *("printenv", "GF_SECURITY_ADMIN_PASSWORD"),
            env={**os.environ, "GF_PATHS_DATA": str(folder)},
        ).stdout

    first = password(tmp_path / "a")
    assert len(first) > 30
    assert password(tmp_path / "a") == first != password(tmp_path / "b")
    file = tmp_path / "a/admin-password"
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (first, 0o600)
