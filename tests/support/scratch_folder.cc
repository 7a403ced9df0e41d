#include "tests/support/scratch_folder.h"

#include <cstdlib>
#include <string>

#include "core/base/status.h"

namespace sixhop::test {

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "sixhop-test-XXXXXX";
  SIXHOP_CHECK(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() { std::filesystem::remove_all(path_); }

}  // namespace sixhop::test
