"""The C++ client as users get it: installed, and found by a project of their own."""

import re

from tests.deploy.support import run
from tests.e2e.server import ROOT

PROJECT = """
cmake_minimum_required(VERSION 4.4)
project(app LANGUAGES CXX)
find_package(sixhop 0.1 REQUIRED)
add_executable(app main.cc)
# All of it, so that a library missing from the package's list fails here and not for a user.
target_link_libraries(app PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,sixhop::client>)
"""
MAIN = """
int main() {
  const absl::Status status = Run();
  std::cout << status << '\\n';
}
"""


def test_the_docs_example_builds_against_the_installed_client(db, shared_server, bin_dir, tmp_path):
    run("cmake", "--install", bin_dir.parent, "--prefix", tmp_path / "installed")
    # Moving it shows that nothing in it names its own place.
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == ["sixhop", "sixhop-server"]
    assert not [path for path in prefix.rglob("*.cmake") if str(ROOT) in path.read_text()]

    headers = prefix / "include/sixhop"
    includes = "".join(f'#include "{path.relative_to(headers)}"\n' for path in headers.rglob("*.h"))
    example = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/cpp-client.md").read_text(), re.DOTALL)[
        1
    ]
    example = example.replace("127.0.0.1:6606", shared_server.address)
    (tmp_path / "main.cc").write_text(example + includes + MAIN)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", tmp_path / "build")

    assert run(tmp_path / "build/app").stdout == b"a 1\nOK\n"
    assert db.collection("docs").count() == 2
