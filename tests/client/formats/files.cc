#include "tests/client/formats/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"

namespace sixhop::formats {

testing::AssertionResult Refused(const std::string& text, std::string_view part) {
  if (text.starts_with("error: ") && text.contains(part)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got " << text.substr(0, 500);
}

std::string Npy(std::string_view type, std::string_view shape, std::string_view data,
                bool fortran_order, char version) {
  const std::string header =
      Cat("{'descr': '", type, "', 'fortran_order': ", fortran_order ? "True" : "False",
          ", 'shape': ", shape, ", }\n");
  const std::string length = Bytes<uint32_t>({static_cast<uint32_t>(header.size())});
  return Cat("\x93NUMPY", std::string{version, 0}, length.substr(0, version == 1 ? 2 : 4), header,
             data);
}

void FileTest::SetUp() {
  folder_ = testing::TempDir() + "sixhop-formats-XXXXXX";
  ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  previous_folder_ = std::filesystem::current_path();
  std::filesystem::current_path(folder_);
}

void FileTest::TearDown() {
  std::filesystem::current_path(previous_folder_);
  std::filesystem::remove_all(folder_);
}

std::string FileTest::Save(const std::string& name, std::string_view content) {
  std::ofstream(name, std::ios::binary) << content;
  return name;
}

std::string FileTest::Load(const std::string& name) {
  std::ifstream file(name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string FileTest::Dump(const std::string& path, const ReadOptions& options) {
  const auto reader = OpenReader(path, options);
  if (!reader.ok()) return "error: " + std::string(reader.status().message());
  std::string text;
  for (;;) {
    const auto batch = (*reader)->Next();
    if (!batch.ok()) return "error: " + std::string(batch.status().message());
    if (batch->empty()) return text;
    const std::vector<size_t>& without = batch->rows_without_vector;
    size_t component = 0;
    for (size_t row = 0; row < batch->size(); ++row) {
      text += ((*reader)->info().has_ids ? batch->ids.at(row) : "") + '|';
      const bool has_vector = !std::binary_search(without.begin(), without.end(), row);
      for (size_t i = 0; has_vector && i < (*reader)->info().dimension; ++i) {
        if (i != 0) text += ' ';
        AppendJsonFloat(batch->vectors.at(component++), text);
      }
      text += '|' + (batch->payloads.empty() ? "" : batch->payloads.at(row)) + ';';
    }
    EXPECT_EQ(component, batch->vectors.size());
  }
}

std::string FileTest::Pipe(std::string_view content, const ReadOptions& options) {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(write(ends[1], content.data(), content.size()), std::ssize(content));
  close(ends[1]);
  const int saved = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  close(ends[0]);
  std::string text = Dump("-", options);
  dup2(saved, STDIN_FILENO);
  close(saved);
  return text;
}

}  // namespace sixhop::formats
