// Makes files for a test, and reads them back as text that is easy to compare.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "client/cli/formats/reader.h"

namespace sixhop::formats {

// Passes if `text` is an error that contains `part`.
testing::AssertionResult Refused(const std::string& text, std::string_view part);

template <class Number>
std::string Bytes(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

std::string Npy(std::string_view type, std::string_view shape, std::string_view data,
                bool fortran_order = false, char version = 1);

// Each test runs in an empty folder of its own.
class FileTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  static std::string Save(const std::string& name, std::string_view content);
  static std::string Load(const std::string& name);

  // One "id|components|payload;" for each row, or "error: " and the message.
  static std::string Dump(const std::string& path, const ReadOptions& options = {});
  static std::string Read(const std::string& name, std::string_view content,
                          const ReadOptions& options = {}) {
    return Dump(Save(name, content), options);
  }
  // The same from standard input, as a pipe.
  static std::string Pipe(std::string_view content, const ReadOptions& options = {});

 private:
  std::string folder_;
  std::string previous_folder_;
};

}  // namespace sixhop::formats
