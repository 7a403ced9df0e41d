"""Builds the programs of client/examples, runs them against a server and checks their output."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.server import RELEASE_BIN_DIR, ROOT, Server

WORK_DIR = ROOT / "build/examples"
TIMEOUT_SECONDS = 900

BOOKS = r"""dune 5\.0 \{"year":1965\}
hyperion 10\.0 \{"year":1989\}
refused: vector has 3 components, .*
"""
# No question shares a noun or a verb with its answer.
PASSAGES = r"""my bike has a flat tyre
  0\.\d\d To mend a puncture, .*
I cannot fall asleep
  0\.\d\d Going to bed .*
"""


@dataclass(frozen=True)
class Example:
    """Shell commands that run in a copy of the example's folder. $1 is the server's address."""

    tools: tuple[str, ...]
    build: str
    run: str
    output: str = BOOKS


EXAMPLES = {
    "go": Example(("go",), "go generate && go build -o bin/example", 'bin/example "$1"'),
    "java": Example(
        ("mvn", "javac"),
        "mvn --batch-mode --quiet compile",
        'mvn --batch-mode --quiet exec:java -Dexec.args="$1"',
    ),
    "node": Example(("node", "npm"), "npm ci --ignore-scripts", 'node main.js "$1"'),
    "rust": Example(("cargo",), "cargo build", 'cargo run --quiet -- "$1"'),
    "python": Example(
        (),
        f"{shlex.quote(sys.executable)} -m venv venv && "
        "venv/bin/pip install --no-compile ../../python -r requirements.txt",
        'venv/bin/python semantic_search.py --address "$1" -k 1'
        ' "my bike has a flat tyre" "I cannot fall asleep"',
        PASSAGES,
    ),
}


def copy_sources() -> None:
    """Keeps the layout and the files' times, so that relative paths and build caches work."""
    built = shutil.ignore_patterns("bin", "node_modules", "target", "venv", "__pycache__")
    for folder in ("proto", "client/examples", "client/python"):
        shutil.copytree(ROOT / folder, WORK_DIR / folder, ignore=built, dirs_exist_ok=True)


def environment() -> dict[str, str]:
    variables = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"}
    # httpcore2 2.19 overflows on a timeout of over 24 days, and no example may take that long.
    if timeout := variables.get("HF_HUB_ETAG_TIMEOUT"):
        variables["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), TIMEOUT_SECONDS))
    return variables


def problem_with(name: str, example: Example, address: str) -> str | None:
    for command in (example.build, example.run):
        done = subprocess.run(
            ["sh", "-c", command, "sh", address],
            cwd=WORK_DIR / "client/examples" / name,
            env=environment(),
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if done.returncode:
            return f"`{command}` exited with status {done.returncode}:\n{done.stdout}{done.stderr}"
    print(done.stdout, end="")
    return None if re.fullmatch(example.output, done.stdout) else f"expected:\n{example.output}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev examples", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(EXAMPLES))
    parser.add_argument("--bin-dir", type=Path, default=RELEASE_BIN_DIR)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(EXAMPLES):
        parser.error(f"no example is named {', '.join(unknown)}; use {', '.join(EXAMPLES)}")

    copy_sources()
    failed = False
    with tempfile.TemporaryDirectory() as data, Server(Path(data), arguments.bin_dir) as server:
        for name in arguments.names or EXAMPLES:
            example = EXAMPLES[name]
            start = time.monotonic()
            if missing := [tool for tool in example.tools if not shutil.which(tool)]:
                required = os.environ.get("CI") == "true"
                failed |= required
                verdict = f"{'FAILED' if required else 'skipped'}: {missing[0]} is not on PATH"
            elif problem := problem_with(name, example, server.address):
                failed = True
                verdict = f"FAILED: {problem}"
            else:
                verdict = f"passed in {time.monotonic() - start:.0f} s"
            print(f"== {name} {verdict}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
