// The figures of a report, each as HTML: an inline SVG with its legend, or why there is none.
#pragma once

#include <span>
#include <string>

#include "client/cpp/diagnostics.h"

namespace sixhop::cli {

std::string RecallFigure(const client::RecallResult& recall);
std::string ContrastFigure(std::span<const client::QueryHardness> queries);
// `recall` is the one that empirical hardness asked for.
std::string EffortFigure(std::span<const client::QueryHardness> queries, float recall,
                         uint64_t vector_count);
// The graph has at least one layer.
std::string LayersFigure(const client::GraphDescription& graph);

}  // namespace sixhop::cli
