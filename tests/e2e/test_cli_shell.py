"""The CLI as a shell meets it: usage, help, environment, completion and terminals."""

import contextlib
import json
import os
import pty
import shlex
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def sixhop(bin_dir):
    """Runs the CLI with no server and no --address."""

    def run(*arguments, **options):
        options.setdefault("stdout", subprocess.PIPE)
        command = [bin_dir / "sixhop", *map(str, arguments)]
        return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=60, **options)

    return run


def on_terminal(bin_dir, server, *arguments, typed=""):
    """Returns the exit status, what the terminal showed of stderr, and stdout."""
    ours, theirs = pty.openpty()
    command = [bin_dir / "sixhop", "--address", server.address, *arguments]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process:
        os.close(theirs)
        os.write(ours, typed.encode())
        shown = b""
        with contextlib.suppress(OSError):  # Linux reports a closed terminal as EIO.
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        return process.wait(), shown.decode(), process.stdout.read().decode()


def test_every_command_has_help_with_examples(sixhop):
    paths = [[]]
    for path in paths:
        done = sixhop(*path, "--help")
        assert done.returncode == 0
        assert " ".join(["sixhop", *path]) in done.stdout.split("Examples:")[1]
        if "Commands:" in done.stdout:
            paths += [[*path, word] for word in sixhop("__complete", *path, "").stdout.split()]
    assert ["collection", "drop"] in paths


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "name a command: health, "),
        ("collection", "name a command: create, "),
        ("serch docs", "serch"),
        ("count docs --nonsense", "--nonsense"),
        ("collection create docs --dimension 2", "--metric is required"),
        ("collection create docs --dimension 2 --metric l1", "use one of cosine, l2, dot"),
        ("collection update docs --graph-threshold -1", '--graph-threshold is "-1"'),
        ("search docs --id a -k 4294967297", "use a smaller number"),
        ("search docs --id a --max-distance 0,5", "use a number"),
    ],
)
def test_wrong_usage_exits_with_2(sixhop, line, message):
    done = sixhop(*shlex.split(line))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert message in json.loads(sixhop(*shlex.split(line), "--json").stderr)["error"]["message"]


def test_address_comes_from_the_flag_then_the_environment(sixhop, server):
    assert sixhop("health", env={**os.environ, "SIXHOP_ADDRESS": server.address}).returncode == 0
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {**os.environ, "SIXHOP_ADDRESS": f"127.0.0.1:{closed.getsockname()[1]}"}
        assert sixhop("health", env=env).returncode == 1
        assert sixhop("collection", "list", "--address", server.address, env=env).returncode == 0


def test_a_port_that_stays_silent_ends_at_the_timeout(sixhop):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        done = sixhop("health", "--address", address, "--timeout", 0.2)
    assert done.returncode == 1
    assert f"{address} did not reply within 0.2 s" in done.stderr


def test_output_that_cannot_be_written_is_a_failure(sixhop, server):
    with Path("/dev/full").open("w") as full:
        done = sixhop("health", "--address", server.address, stdout=full)
    assert done.returncode == 1
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    ("line", "candidates"),
    [
        ("sixhop co", ["collection", "count", "completion"]),
        ("sixhop --address host:1 collection d", ["describe", "drop"]),
        ("sixhop search docs --e", ["--ef", "--exact"]),
        ("sixhop import docs a.npy --metric ", ["cosine", "l2", "dot"]),
        ("sixhop import docs ", []),
    ],
)
def test_bash_completion(bin_dir, line, candidates):
    script = """source <("$0" completion bash)
        COMP_LINE=$1 COMP_POINT=${#1}; _sixhop "$0"; echo "${COMPREPLY[@]}"
    """
    command = ["bash", "-c", script, bin_dir / "sixhop", line]
    assert subprocess.check_output(command, text=True).split() == candidates


def test_drop_asks_on_a_terminal(cli, bin_dir, server):
    cli("collection", "create", "docs", "--dimension", 2, "--metric", "l2")
    status, shown, _ = on_terminal(bin_dir, server, "collection", "drop", "docs", typed="\n")
    assert status == 1
    assert "Drop docs and its 0 points? [y/N]" in shown
    cli("collection", "describe", "docs")
    assert on_terminal(bin_dir, server, "collection", "drop", "docs", typed="y\n")[0] == 0
    assert cli("collection", "describe", "docs", check=False).returncode == 1


def test_progress_shows_only_on_a_terminal(cli, bin_dir, server, tmp_path):
    path = tmp_path / "v.npy"
    np.save(path, np.ones((10, 2)))
    _, shown, stdout = on_terminal(bin_dir, server, "import", "docs", path, "--metric", "l2")
    assert "\rImporting 100%  10 rows" in shown
    assert stdout.startswith("Imported 10 rows into docs")
    assert cli("import", "docs", path).stderr == ""
