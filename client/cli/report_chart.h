// Charts as inline SVG. Colours come from the page's classes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sixhop::cli {

// A user's text as it may stand in an element or in a quoted attribute.
std::string EscapeHtml(std::string_view text);

struct Axis {
  std::string title;
  double low = 0;
  double high = 1;
  bool logarithmic = false;  // Then `low` is above 0.
  std::string unit;          // Follows each tick's number.

  // Widens the range a little, so that no mark lies on its edge.
  Axis& Pad();
  // From 0 at `low` to 1 at `high`. Values outside lie on the edge.
  double Place(double value) const;
};

// Every text is escaped here. `series` is a class of the page.
class Chart {
 public:
  struct Point {
    double x;
    double y;
  };

  Chart(Axis x, Axis y);

  void Dot(Point at, double radius, const char* series, std::string_view tooltip);
  void Line(const std::vector<Point>& points, const char* series);
  void Bar(double from, double to, double height, const char* series, std::string_view tooltip);
  // Beside a dot. Left out where it would cover an earlier label.
  void Label(Point at, bool above, std::string_view text);

  // `description` is for screen readers.
  std::string Svg(std::string_view description) const;

 private:
  Point ToPixels(Point at) const;

  Axis x_;
  Axis y_;
  std::string marks_;
  std::vector<Point> labels_;
};

}  // namespace sixhop::cli
