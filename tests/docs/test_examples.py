"""Runs each page's blocks of shell and Python in order, against a server of the page's own.

A block that cannot run here says so in a comment on the line above its fence:

    <!-- not run: THE REASON -->
    <!-- run by FILE -->
"""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from sixhop import Client
from tests.docs.given import GIVEN
from tests.docs.pages import PAGES, blocks
from tests.e2e.server import ROOT, Server

RUN_HERE = {"sh", "console", "python"}
NOT_PROGRAMS = {"", "cmake", "json", "toml", "yaml"}
COMMAND_TIMEOUT_SECONDS = 120
# What a page's blocks must print, where finishing without an error says too little.
PRINTED = {
    "README.md": "['c', 'a']",
    "docs/api.md": '"status": "SERVING"',
    "docs/integrations.md": "Tides follow the Moon.",
    "docs/python.md": "{'year': 2020}",
}


def runnable(page):
    return [block for block in blocks(page) if block.language in RUN_HERE and not block.mark]


def shape(line):
    """A line of output, without its figures and the widths of its columns."""
    return re.sub(r"\d[\d.,]*", "0", line).split()


class Reader:
    """Types a page's blocks into the current folder, where ./data is a server's."""

    def __init__(self, bin_dir, servers):
        self._bin_dir = bin_dir
        self._servers = servers
        self.server = servers.enter_context(Server(Path("data"), bin_dir))
        self.names = {}

    def follow(self, block):
        if block.code.startswith("sixhop-server "):
            self._restart(shlex.split(block.code.replace("\\\n", ""))[1:])
            return
        port = self.server.address.rpartition(":")[2]
        code = re.sub(r"\b(127\.0\.0\.1|localhost):6606\b", rf"\1:{port}", block.code)
        if block.language == "sh":
            print(self._shell(code))
        elif block.language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n(.*)", code, re.MULTILINE):
                assert shape(self._shell(command).partition("\n")[0]) == shape(shown)
        else:
            assert "Client()" not in code, "the default address may be a developer's own server"
            exec(code, self.names)

    def _restart(self, flags):
        self.server.stop()
        if "--salvage" in flags:
            self._shell(shlex.join(["sixhop-server", *flags]))
            self.server.start()
            return
        # It stays on a free port of loopback.
        at = flags.index("--listen")
        del flags[at : at + 2]
        self.server = self._servers.enter_context(Server(Path("data"), self._bin_dir, flags))

    def _shell(self, code):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", code],
            env=os.environ
            | {"PATH": f"{self._bin_dir}:{os.environ['PATH']}"}
            | {"SIXHOP_ADDRESS": self.server.address},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=COMMAND_TIMEOUT_SECONDS,
            check=False,
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"
        return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_the_examples_of_a_page_run(page, bin_dir, tmp_path, monkeypatch, capsys):
    if any("grpcurl" in block.code for block in runnable(page)) and not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not on PATH")
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        reader = Reader(bin_dir, stack)
        if given := GIVEN.get(page):
            reader.names = given(stack.enter_context(Client(reader.server.address))) or {}
        for block in runnable(page):
            reader.follow(block)
        reader.server.stop()
    assert PRINTED.get(page, "") in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES)
def test_every_other_program_is_marked(page):
    assert (ROOT / page).read_text().count("```") == 2 * len(blocks(page))
    for block in blocks(page):
        assert block.mark or block.language in RUN_HERE | NOT_PROGRAMS, block.code
        if block.mark and block.mark.startswith("run by "):
            assert (ROOT / block.mark.removeprefix("run by ")).is_file()
