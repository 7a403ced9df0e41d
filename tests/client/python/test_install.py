"""The package as users get it: outside the checkout, in a new environment, with no protoc."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.e2e.server import ROOT

PACKAGE = ROOT / "client/python"
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]

USE = """
import asyncio, importlib.resources, io, sys
import sixhop

assert sixhop.__file__.startswith(sys.prefix)
assert (importlib.resources.files("sixhop") / "py.typed").is_file()
db = sixhop.Client(sys.argv[1])
docs = db.create_collection("docs", dimension=2, metric="l2")
docs.upsert(["a", "b"], [[0, 0], [3, 4]], [{"n": 1}, {"n": 2}])
docs.batch([sixhop.Upsert(["c", "d"], [[9, 9], None]), sixhop.Delete(["d"])])
assert docs.wait_indexed().metric == "l2"
assert [point.id for point in docs.get(["c", "a"])] == ["c", "a"]
assert list(docs.find_duplicates(5)) == [("a", "b", 5)]
assert docs.measure_hardness([[1, 0]], k=1).queries[0].relative_contrast > 1
assert (db.sketch([{0: 3, 1: 4}], 64) == docs.sketch(64).sketches[1]).all()
backup = io.BytesIO()
docs.backup(backup)
assert db.restore("copy", io.BytesIO(backup.getvalue())).count() == 3
try:
    docs.search([0, 0], k=-1)
except sixhop.InvalidArgumentError as error:
    print(str(error).split(":")[0])

async def search():
    async with sixhop.AsyncClient(sys.argv[1]) as db:
        return await db.collection("docs").search([0, 0], filter={"n": 2}, diagnostics=True)

result = asyncio.run(search())
print(result.ids, result.distances.tolist(), result.diagnostics.match_count)
"""


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def install_and_use(db, shared_server, tmp_path):
    def check(*requirements):
        python = tmp_path / "venv/bin/python"
        run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
        run(*PIP, "--python", python, "install", "--no-compile", *requirements, cwd=tmp_path)
        output = run(python, "-I", "-c", USE, shared_server.address, cwd=tmp_path)
        assert output == "k cannot be -1\n['b'] [5.0] 1\n"

    return check


def test_a_wheel_with_the_oldest_dependencies(install_and_use, tmp_path):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, PACKAGE)
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    oldest = [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    install_and_use(*tmp_path.glob("*.whl"), *oldest)


def test_a_git_url_with_the_newest_dependencies(install_and_use, tmp_path):
    # A repository of the files as they are now, so that uncommitted changes are tested too.
    repository = tmp_path / "repository"
    shutil.copytree(PACKAGE, repository / "client/python")
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Package"]):
        run(*git, *command)
    install_and_use(f"git+{repository.as_uri()}#subdirectory=client/python")


def test_the_message_classes_match_the_protos(tmp_path):
    run(PACKAGE / "generate", tmp_path)
    fresh, committed = (
        {path.name: path.read_text() for path in folder.glob("sixhop/v1/*_pb2.py*")}
        for folder in (tmp_path, PACKAGE / "src")
    )
    assert fresh
    assert fresh == committed, "the protos have changed; run client/python/generate"
