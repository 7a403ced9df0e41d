#include "core/model/names.h"

#include <algorithm>

#include "core/model/validate.h"

namespace sixhop {

absl::StatusOr<uint64_t> NameTable::Find(std::string_view name) const {
  if (const auto found = names.find(name); found != names.end()) return found->second;
  if (const auto alias = aliases.find(name); alias != aliases.end()) return alias->second;
  SIXHOP_RETURN_IF_ERROR(ValidateName("collection", name));
  return absl::NotFoundError("collection " + Quote(name) + " does not exist");
}

absl::Status NameTable::CheckUnused(std::string_view name) const {
  if (!Find(name).ok()) return absl::OkStatus();
  const std::string kind = aliases.contains(name) ? "alias " : "collection ";
  return absl::AlreadyExistsError(kind + Quote(name) + " exists; use another name");
}

std::vector<std::string> NameTable::AliasesOf(uint64_t number) const {
  std::vector<std::string> found;
  for (const auto& [alias, target] : aliases) {
    if (target == number) found.push_back(alias);
  }
  return found;
}

absl::StatusOr<uint64_t> NameTable::Remove(std::string_view name) {
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t number, Find(name));
  const auto own = names.find(name);
  if (own == names.end()) {
    const auto target = std::ranges::find(names, number, &Numbers::value_type::second);
    return absl::InvalidArgumentError("name " + Quote(name) + " is an alias; drop its collection " +
                                      Quote(target->first) + ", or remove the alias");
  }
  names.erase(own);
  std::erase_if(aliases, [&](const auto& alias) { return alias.second == number; });
  return number;
}

absl::StatusOr<NameTable::Numbers> NameTable::ChangedAliases(
    std::span<const AliasChange> changes) const {
  Numbers next = aliases;
  const auto apply = [&](const AliasChange& change) -> absl::Status {
    SIXHOP_RETURN_IF_ERROR(ValidateName("alias", change.alias));
    if (change.collection.empty()) {
      if (next.erase(change.alias) > 0) return absl::OkStatus();
      return absl::NotFoundError("alias " + Quote(change.alias) + " does not exist");
    }
    if (names.contains(change.alias)) {
      return absl::AlreadyExistsError("alias " + Quote(change.alias) +
                                      " is a collection's name; use another");
    }
    const Numbers& holder = next.contains(change.collection) ? next : names;
    const auto found = holder.find(change.collection);
    if (found == holder.end()) {
      return absl::NotFoundError("collection " + Quote(change.collection) + " does not exist");
    }
    next[change.alias] = found->second;
    return absl::OkStatus();
  };
  for (size_t row = 0; row < changes.size(); ++row) {
    SIXHOP_RETURN_IF_ERROR(Annotate(apply(changes[row]), "changes, row " + std::to_string(row)));
  }
  return next;
}

}  // namespace sixhop
