#include "core/cluster/token.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace sixhop::cluster {

absl::StatusOr<Token> Token::Parse(std::string_view text) {
  const auto malformed = [&] {
    return absl::InvalidArgumentError("the header sixhop-token is " + Quote(text) +
                                      "; send it as a reply gave it, or leave it out");
  };
  Token token;
  for (const absl::string_view entry :
       absl::StrSplit(absl::string_view(text.data(), text.size()), ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(entry, absl::MaxSplits('=', 1));
    CollectionId id = 0;
    if (!absl::SimpleHexAtoi(parts.first, &id) || parts.second.empty()) return malformed();
    const std::vector<absl::string_view> numbers = absl::StrSplit(parts.second, '.');
    std::vector<uint64_t>& positions = token.positions[id];
    positions.resize(std::max(positions.size(), numbers.size()));
    for (size_t i = 0; i < numbers.size(); ++i) {
      uint64_t position = 0;
      if (!absl::SimpleAtoi(numbers[i], &position)) return malformed();
      positions[i] = std::max(positions[i], position);
    }
  }
  if (const auto control = token.positions.extract(0)) token.control = control.mapped().front();
  return token;
}

std::string Token::ToString() const {
  std::string text = absl::StrCat("0=", control);
  for (const auto& [id, shards] : positions) {
    absl::StrAppend(&text, ",", Hex(id), "=", absl::StrJoin(shards, "."));
  }
  return text;
}

}  // namespace sixhop::cluster
