"""What the tests of the deployment files and their rehearsals share."""

import json
import subprocess
from pathlib import Path

import numpy as np
import yaml

from tests.e2e.server import ROOT

DEPLOY = ROOT / "deploy"
REHEARSAL = ROOT / "build/rehearse"
# Debian's, because other versions print the configuration in another form.
COMPOSE = Path("/usr/bin/docker-compose")
KEY_FILE = "/var/lib/sixhop/api-key"


def run(*command, check=True, input=b"", **options):
    """Returns the CompletedProcess, with its output as bytes."""
    done = subprocess.run(
        list(map(str, command)), input=input, capture_output=True, check=False, **options
    )
    assert not check or done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done


def compose_services(folder=DEPLOY):
    """The services of the folder's compose file, as Compose itself reads them."""
    command = [COMPOSE, "--file", "compose.yaml", "--profile", "monitoring", "config"]
    return yaml.safe_load(run(*command, cwd=folder).stdout)["services"]


class Job:
    """A user's main job, through `sixhop(*arguments, **options)`, which runs the deployed CLI."""

    def __init__(self, sixhop):
        self._sixhop = sixhop
        # Enough of them for a graph.
        self._vectors = np.random.default_rng(1).integers(0, 100, (12_000, 8))

    def _json(self, *arguments, **options):
        return json.loads(self._sixhop("--json", *arguments, **options).stdout)

    def load(self):
        self._sixhop("collection", "create", "docs", "--dimension", 8, "--metric", "l2")
        lines = "\n".join(
            json.dumps({"id": f"p{row}", "vector": vector.tolist(), "payload": {"row": row}})
            for row, vector in enumerate(self._vectors)
        )
        self._sixhop("import", "docs", "-", "--format", "jsonl", "--wait", input=lines.encode())

    def check(self, name="docs"):
        assert self._json("count", name) == {"count": len(self._vectors)}
        query = ",".join(map(str, self._vectors[42]))
        hit = self._json("search", name, "--vector", query)["hits"][0]
        assert (hit["id"], hit["distance"], hit["payload"]) == ("p42", 0, {"row": 42})

    def check_backup(self):
        self._sixhop("restore", "copy", "-", input=self._sixhop("backup", "docs", "-").stdout)
        self._sixhop("verify", "copy")
        self.check("copy")
