#include "client/cli/report_page.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/common.h"
#include "client/cli/report_chart.h"
#include "client/cli/report_figures.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::StrFormat;

constexpr size_t kMaxShownPayloadBytes = 200;

constexpr const char* kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1b2028; --soft: #566070;
  --line: #dfe3e8; --one: #1f6fd0; --two: #d9590b; --three: #14917c; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151a; --card: #1c2027; --ink: #e8ebef; --soft: #a3adba; --line: #343b46;
    --one: #62a4f5; --two: #ff9c52; --three: #45cdb4; }
}
body { max-width: 1200px; margin: 0 auto; padding: 20px; background: var(--page);
  color: var(--ink); font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 0 0 8px; font-size: 15px; }
p { margin: 6px 0 0; color: var(--soft); }
h1, p { overflow-wrap: anywhere; }
.row { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 12px; }
.row > * { flex: 1 1 300px; min-width: 0; }
.row > .wide { flex: 1 1 680px; }
.row > .tile { flex-basis: 160px; }
section, .tile { padding: 12px 14px; border: 1px solid var(--line); border-radius: 8px;
  background: var(--card); }
.tile b { font-size: 22px; }
.tile p { margin: 0; }
.table { overflow-x: auto; }
* + h2 { margin-top: 16px; }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 6px; text-align: right; white-space: nowrap; }
th { color: var(--soft); font-size: 12px; font-weight: 600; }
th::first-letter { text-transform: uppercase; }
td { border-top: 1px solid var(--line); }
td.text { max-width: 24em; overflow: hidden; text-overflow: ellipsis; }
.text { text-align: left; }
svg { display: block; width: 100%; max-width: 480px; margin: auto; }
svg text { fill: var(--soft); font-size: 11px; }
.one { color: var(--one); } .two { color: var(--two); } .three { color: var(--three); }
circle, rect { fill: currentColor; }
polyline { fill: none; stroke: currentColor; stroke-width: 2; }
.faint { opacity: .55; }
.drop { stroke-width: 1.2; stroke-dasharray: 3 3; }
.grid { stroke: var(--line); }
.plane { fill: var(--page); stroke: var(--line); }
.links { stroke: var(--soft); opacity: .4; }
.nodes { stroke: var(--one); stroke-linecap: round; }
.query { stroke: var(--ink); stroke-width: 1.8; }
.legend { display: flex; flex-wrap: wrap; gap: 0 12px; justify-content: center; font-size: 12px; }
.legend i { display: inline-block; width: 8px; height: 8px; margin-right: 4px; border-radius: 50%;
  background: currentColor; }
</style>
)";

std::string Paragraph(std::string_view text) { return StrCat("<p>", EscapeHtml(text), "</p>"); }

std::string Section(const char* id, const char* title, const std::string& body,
                    const char* style = "") {
  return StrFormat("<section id=\"%s\" class=\"%s\"><h2>%s</h2>%s</section>\n", id, style, title,
                   body);
}

std::string Row(const std::string& cards) {
  return StrCat("<div class=\"row\">", cards, "</div>\n");
}

std::string Table(const std::vector<Record>& records) {
  if (records.empty()) return "";
  const auto is_text = [](const Field& field) {
    return field.name == "id" || field.name == "payload";
  };
  std::string html = R"(<div class="table"><table><tr>)";
  for (const Field& field : records.front()) {
    StrAppend(&html, is_text(field) ? R"(<th class="text">)" : "<th>",
              absl::StrReplaceAll(field.name,
                                  {{"_us", " (μs)"}, {"lid", "LID"}, {"lsh", "LSH"}, {"_", " "}}),
              "</th>");
  }
  for (const Record& record : records) {
    html += "</tr>\n<tr>";
    for (const Field& field : record) {
      const std::string text = field.text.empty() ? "-" : EscapeHtml(field.text);
      StrAppend(&html, is_text(field) ? StrFormat(R"(<td class="text" title="%s">)", text) : "<td>",
                text, "</td>");
    }
  }
  return html + "</tr></table></div>";
}

// At the start of a character.
std::string Shortened(const std::string& text) {
  if (text.size() <= kMaxShownPayloadBytes) return text;
  size_t end = kMaxShownPayloadBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

std::string Header(const Report& report) {
  const client::CollectionInfo& info = report.queries.collection;
  const client::QuerySet& set = report.queries.set;
  std::string facts = StrFormat(
      "%s of dimension %d, metric %s, LSH %s. Measured at k = %d with %s",
      Counted(report.recall.vector_count, "vector"), info.dimension, MetricName(info.metric),
      info.options.lsh.value_or(false) ? "on" : "off", set.k,
      Counted(report.hardness.size(), set.vectors.empty() ? "stored point" : "query vector"));
  if (!set.filter.empty()) {
    StrAppend(&facts, ", among the ", report.recall.match_count, " that pass ",
              Shortened(set.filter));
  }
  facts += ".";
  for (const std::string& note : report.queries.notes) StrAppend(&facts, " ", note);
  const std::string name = EscapeHtml(info.name);
  return StrCat("<title>", name, " - Sixhop report</title>\n<h1>", name, "</h1>", Paragraph(facts));
}

std::string Tiles(const Report& report) {
  const client::CollectionInfo& info = report.queries.collection;
  std::string tiles;
  const auto add = [&](const std::string& figure, const std::string& caption) {
    StrAppend(&tiles, R"(<div class="tile"><b>)", figure, "</b>", Paragraph(caption), "</div>");
  };
  for (const client::RecallMeasurement& measured : report.recall.measurements) {
    if (!measured.target_recall || measured.target_recall != info.options.target_recall) continue;
    add(StrFormat("%.3f", measured.mean_recall),
        StrCat("recall at its target of ", *measured.target_recall));
    add(StrFormat("%.0f μs", measured.p50_seconds * 1e6), "median time in the index");
    add(ShareField("", measured.mean_distance_count / report.recall.vector_count).text,
        "of all distances computed");
  }
  std::vector<double> contrasts;
  for (const client::QueryHardness& query : report.hardness) {
    if (query.relative_contrast) contrasts.push_back(*query.relative_contrast);
  }
  std::ranges::sort(contrasts);
  if (!contrasts.empty()) {
    add(StrFormat("%.2f", contrasts[contrasts.size() / 2]), "median relative contrast");
  }
  if (const std::optional<double> live = info.searches.measured_recall) {
    add(StrFormat("%.3f", *live), "recall of live queries");
  }
  return Row(tiles);
}

std::string HardestTable(const Report& report) {
  const bool with_payloads = std::ranges::any_of(
      report.hardest, [](const Report::HardQuery& query) { return !query.payload.empty(); });
  std::vector<Record> records;
  for (const auto& [row, payload] : report.hardest) {
    Record& record = records.emplace_back(ToRecord(report.hardness[row], row, /*json=*/false));
    if (with_payloads) record.push_back(PayloadField(Shortened(payload)));
  }
  return Table(records) +
         Paragraph(StrCat("Empirical: the least share of all distances that gives recall ",
                          report.hardness_recall,
                          ". Distances and recall are those of a default search."));
}

std::string GraphTable(const client::GraphDescription& graph) {
  if (graph.layers.empty()) return Paragraph("There is no graph, so every search is a scan.");
  std::vector<Record> records;
  for (size_t layer = graph.layers.size(); layer-- > 0;) {
    records.push_back(ToRecord(graph.layers[layer], layer, /*json=*/false));
  }
  return Table(records) +
         Paragraph(
             "A small world clusters far more than a random graph, on paths nearly as short.");
}

std::string EffortTable(const client::RecallResult& recall) {
  std::vector<Record> records;
  records.reserve(recall.measurements.size());
  for (const client::RecallMeasurement& measured : recall.measurements) {
    records.push_back(ToRecord(measured, /*json=*/false));
  }
  return Table(records);
}

}  // namespace

std::string RenderReport(const Report& report) {
  const std::string charts =
      Section("recall", "Recall against speed", RecallFigure(report.recall)) +
      Section("contrast", "Contrast", ContrastFigure(report.hardness)) +
      Section("effort", "Effort against contrast",
              EffortFigure(report.hardness, report.hardness_recall, report.recall.vector_count));
  std::string details =
      Section("graph", "The graph",
              StrCat(GraphTable(report.graph), "<h2>Every effort</h2>", EffortTable(report.recall)),
              "wide");
  if (!report.graph.layers.empty()) {
    details += Section("layers", "The hardest query's route", LayersFigure(report.graph));
  }
  return StrCat(kHead, Header(report), Tiles(report), Row(charts), Row(details),
                Row(Section("hardest", "The hardest queries", HardestTable(report))), "</html>\n");
}

}  // namespace sixhop::cli
