"""Installs the package in the root that `./dev rehearse package` has made, booted with systemd."""

import signal
import subprocess
from pathlib import Path

import pytest

from tests.deploy.support import KEY_FILE, REHEARSAL, Job, run
from tests.e2e.server import STOP_TIMEOUT_SECONDS, eventually

INSTALL = ("apt-get", "install", "--yes", "--no-install-recommends", "/root/sixhop.deb")
CONFIG = REHEARSAL / "machine/etc/sixhop/sixhop.toml"


@pytest.fixture
def machine(tmp_path):
    """Runs a command as root in the booted machine, which has a network of its own."""
    with (tmp_path / "console").open("wb") as console:
        boot = subprocess.Popen(
            [
                *("systemd-nspawn", "--boot", f"--directory={REHEARSAL / 'machine'}"),
                *("--private-network", "--register=no", "--keep-unit", "--link-journal=no"),
            ],
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
        )

    def init_pid():
        assert boot.poll() is None, (tmp_path / "console").read_text()
        children = Path(f"/proc/{boot.pid}/task/{boot.pid}/children").read_text().split()
        return [pid for pid in children if Path(f"/proc/{pid}/root/run/systemd/private").exists()]

    try:
        (pid,) = eventually(init_pid)
        enter = ("nsenter", "--all", f"--target={pid}", "env", "-i", "PATH=/usr/sbin:/usr/bin")
        run(*enter, "systemctl", "is-system-running", "--wait", check=False)
        yield lambda *command, **options: run(*enter, *command, **options)
    finally:
        boot.send_signal(signal.SIGTERM)
        boot.wait(STOP_TIMEOUT_SECONDS)


def test_the_package_serves_and_its_removal_keeps_the_data(machine):
    def unit(name):
        return machine("systemctl", "show", "--value", "-p", name, "sixhop").stdout.decode().strip()

    def wait_for_new_server(old_pid="0"):
        eventually(lambda: unit("MainPID") not in {"0", old_pid})
        eventually(lambda: machine("sixhop", "health", check=False).returncode == 0)
        return unit("MainPID")

    machine(*INSTALL)
    pid = wait_for_new_server()
    assert unit("UnitFileState") == "enabled"
    assert machine("stat", "--format=%U", f"/proc/{pid}/status").stdout == b"sixhop\n"
    assert b"Seccomp:\t2" in machine("cat", f"/proc/{pid}/status").stdout
    machine("systemd-analyze", "security", "--threshold=20", "sixhop")

    key = machine("cat", KEY_FILE).stdout.decode().strip()
    nobody = ("runuser", "--user=nobody", "--")
    assert machine(*nobody, "cat", KEY_FILE, check=False).returncode != 0
    refused = machine(*nobody, "sixhop", "--json", "collection", "list", check=False)
    assert b"UNAUTHENTICATED" in refused.stderr

    def sixhop(*arguments, **options):
        return machine(*nobody, "env", f"SIXHOP_API_KEY={key}", "sixhop", *arguments, **options)

    job = Job(sixhop)
    job.load()
    job.check()
    job.check_backup()

    machine("systemctl", "stop", "sixhop")
    assert unit("Result") == "success"
    machine("systemctl", "start", "sixhop")
    pid = wait_for_new_server(pid)
    job.check()

    machine("systemctl", "kill", "--signal=KILL", "sixhop")
    pid = wait_for_new_server(pid)
    job.check()

    # An upgrade keeps changed settings, and these must work under the unit's restrictions too.
    settings = (
        CONFIG.read_text().replace("127.0.0.1", "0.0.0.0") + 'metrics-listen = "0.0.0.0:9606"\n'
    )
    CONFIG.write_text(settings)
    machine(*INSTALL, "--reinstall")
    wait_for_new_server(pid)
    assert CONFIG.read_text() == settings
    sixhop("--address", "127.0.0.2:6606", "health")
    job.check()

    CONFIG.write_text(settings + 'no-such-setting = "1"\n')
    machine("systemctl", "restart", "sixhop", check=False)
    eventually(lambda: unit("ActiveState") == "failed")
    assert (unit("ExecMainStatus"), unit("NRestarts")) == ("2", "0")
    CONFIG.write_text(settings)
    machine("systemctl", "start", "sixhop")
    pid = wait_for_new_server()

    machine("apt-get", "purge", "--yes", "sixhop")
    left = ("/usr/bin/sixhop-server", "/etc/sixhop", f"/proc/{pid}")
    assert machine("ls", "-d", *left, check=False).stdout == b""
    assert machine("find", "/etc/systemd", "-name", "sixhop*").stdout == b""
    machine(*INSTALL)
    wait_for_new_server()
    job.check()

    journal = machine("journalctl", "--unit=sixhop").stdout.decode()
    assert "listening on" in journal
    assert key not in journal
