#pragma once

#include <span>

#include "core/base/bitset.h"
#include "core/filter/field_indexes.h"
#include "core/filter/tree.h"
#include "core/filter/value_index.h"

namespace sixhop {

// The members of `live` for which `root` holds. `indexes` has one for each of the filter's fields.
Bitset EvaluateOnIndexes(const Condition& root, std::span<const ValueIndex* const> indexes,
                         const Bitset& live, const IdScan& ids);

}  // namespace sixhop
