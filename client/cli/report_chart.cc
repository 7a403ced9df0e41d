#include "client/cli/report_chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using absl::StrAppendFormat;

// In pixels.
constexpr int kWidth = 360;
constexpr int kHeight = 260;
constexpr int kLeft = 56;
constexpr int kRight = kWidth - 16;
constexpr int kTop = 10;
constexpr int kBottom = kHeight - 42;
constexpr int kLabelWidth = 32;
constexpr int kLabelHeight = 12;

constexpr double kPadding = 0.08;
constexpr size_t kMaxTicks = 6;

std::vector<double> EvenTicks(const Axis& axis) {
  const double least_step = (axis.high - axis.low) / (kMaxTicks - 1);
  const double power = std::pow(10, std::floor(std::log10(least_step)));
  const double ratio = least_step / power;
  const double step = power * (ratio > 5 ? 10 : ratio > 2 ? 5 : 2);
  std::vector<double> ticks;
  for (size_t i = 0; i < kMaxTicks; ++i) {
    const double tick = (std::ceil(axis.low / step) + i) * step;
    if (tick <= axis.high) ticks.push_back(tick);
  }
  return ticks;
}

std::vector<double> Ticks(const Axis& axis) {
  if (!axis.logarithmic || axis.high < 5 * axis.low) return EvenTicks(axis);
  const bool powers_only = axis.high > 300 * axis.low;
  std::vector<double> ticks;
  for (int exponent = std::floor(std::log10(axis.low)); exponent <= std::log10(axis.high);
       ++exponent) {
    for (const int digit : {1, 2, 5}) {
      const double tick = digit * std::pow(10, exponent);
      if (tick >= axis.low && tick <= axis.high && (digit == 1 || !powers_only)) {
        ticks.push_back(tick);
      }
    }
  }
  return ticks;
}

std::string TickText(const Axis& axis, double tick) {
  const bool thousands = tick >= 1'000 && tick < 1e7;
  return absl::StrFormat("%.5g%s%s", thousands ? tick / 1'000 : tick, thousands ? "k" : "",
                         EscapeHtml(axis.unit));
}

}  // namespace

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      Printable(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

Axis& Axis::Pad() {
  if (logarithmic) {
    const double factor = std::pow(std::max(high / low, 2.0), kPadding);
    low /= factor;
    high *= factor;
  } else {
    const double margin = kPadding * std::max(high - low, 0.05 * std::abs(high));
    low -= margin;
    high += margin;
  }
  return *this;
}

double Axis::Place(double value) const {
  value = std::clamp(value, low, high);
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

Chart::Chart(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
  for (const double tick : Ticks(x_)) {
    const double at = ToPixels({tick, y_.low}).x;
    StrAppendFormat(&marks_,
                    R"(<path class="grid" d="M%.1f %dV%d"/>)"
                    R"(<text x="%.1f" y="%d" text-anchor="middle">%s</text>)",
                    at, kTop, kBottom, at, kBottom + 16, TickText(x_, tick));
  }
  for (const double tick : Ticks(y_)) {
    const double at = ToPixels({x_.low, tick}).y;
    StrAppendFormat(&marks_,
                    R"(<path class="grid" d="M%d %.1fH%d"/>)"
                    R"(<text x="%d" y="%.1f" text-anchor="end">%s</text>)",
                    kLeft, at, kRight, kLeft - 5, at + 4, TickText(y_, tick));
  }
  StrAppendFormat(&marks_,
                  R"(<text x="%d" y="%d" text-anchor="middle">%s</text>)"
                  R"svg(<text transform="translate(11 %d) rotate(-90)" text-anchor="middle">)svg"
                  "%s</text>",
                  (kLeft + kRight) / 2, kHeight - 6, EscapeHtml(x_.title), (kTop + kBottom) / 2,
                  EscapeHtml(y_.title));
}

void Chart::Dot(Point at, double radius, const char* series, std::string_view tooltip) {
  const Point centre = ToPixels(at);
  StrAppendFormat(&marks_,
                  R"(<circle class="%s" cx="%.1f" cy="%.1f" r="%g"><title>%s</title></circle>)",
                  series, centre.x, centre.y, radius, EscapeHtml(tooltip));
}

void Chart::Line(const std::vector<Point>& points, const char* series) {
  StrAppendFormat(&marks_, R"(<polyline class="%s" points=")", series);
  for (const Point point : points) {
    StrAppendFormat(&marks_, "%.1f,%.1f ", ToPixels(point).x, ToPixels(point).y);
  }
  marks_ += R"("/>)";
}

void Chart::Bar(double from, double to, double height, const char* series,
                std::string_view tooltip) {
  const Point corner = ToPixels({from, height});
  StrAppendFormat(
      &marks_,
      R"(<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f"><title>%s</title></rect>)",
      series, corner.x + 0.5, corner.y, ToPixels({to, height}).x - corner.x - 1, kBottom - corner.y,
      EscapeHtml(tooltip));
}

void Chart::Label(Point at, bool above, std::string_view text) {
  Point place = ToPixels(at);
  place.x =
      std::max(place.x + (above ? kLabelWidth : -kLabelWidth) / 2.0, kLeft + kLabelWidth / 2.0);
  place.y += above ? -5 : kLabelHeight + 1;
  if (std::ranges::any_of(labels_, [&](Point other) {
        return std::abs(other.x - place.x) < kLabelWidth &&
               std::abs(other.y - place.y) < kLabelHeight;
      })) {
    return;
  }
  labels_.push_back(place);
  StrAppendFormat(&marks_, R"(<text x="%.1f" y="%.1f" text-anchor="middle">%s</text>)", place.x,
                  place.y, EscapeHtml(text));
}

std::string Chart::Svg(std::string_view description) const {
  return absl::StrFormat(R"(<svg viewBox="0 0 %d %d" role="img" aria-label="%s">%s</svg>)", kWidth,
                         kHeight, EscapeHtml(description), marks_);
}

Chart::Point Chart::ToPixels(Point at) const {
  return {kLeft + x_.Place(at.x) * (kRight - kLeft), kBottom - y_.Place(at.y) * (kBottom - kTop)};
}

}  // namespace sixhop::cli
