#include "core/run/binding/dates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/base/numbers.h"
#include "core/base/text/characters.h"
#include "core/base/text/words.h"

namespace credence::run {
namespace {

using namespace std::string_view_literals;

constexpr double secondsPerDay = 86400;

struct Pattern {
  std::string_view fields;
  std::string_view order;
};
constexpr std::array patterns{Pattern{"ymd", "year, month, day"}, Pattern{"dmy", "day, month, year"},
                              Pattern{"mdy", "month, day, year"}, Pattern{"ym", "year, month"},
                              Pattern{"my", "month, year"}};

/// From 1, or 0 for any other word.
int monthNamed(std::string_view word) {
  static constexpr std::array names{"january"sv,   "february"sv, "march"sv,    "april"sv,
                                    "may"sv,       "june"sv,     "july"sv,     "august"sv,
                                    "september"sv, "october"sv,  "november"sv, "december"sv};
  const auto name =
      std::ranges::find_if(names, [&](std::string_view each) { return each.starts_with(word); });
  return word.size() < 3 || name == names.end() ? 0 : static_cast<int>(name - names.begin()) + 1;
}

/// Runs of digits and of letters; none if there is anything else but the marks between them.
std::vector<std::string> fieldsOf(std::string_view text) {
  std::vector<std::string> fields;
  bool wasDigit = false;
  bool isApart = true;
  for (const char c : toLowerAscii(text)) {
    const bool isMark = "-/.,: "sv.find(c) != std::string_view::npos;
    if (!isDigit(c) && !isMark && (c < 'a' || c > 'z')) return {};
    if (!isMark && (isApart || isDigit(c) != wasDigit)) fields.emplace_back();
    if (!isMark) fields.back() += c;
    isApart = isMark;
    wasDigit = isDigit(c);
  }
  std::erase_if(fields, [](const std::string& field) { return field == "t" || field == "z"; });
  return fields;
}

std::optional<double> dayOf(std::string_view text, std::string_view pattern, int firstYear) {
  const std::vector<std::string> fields = fieldsOf(text);
  const auto colons = static_cast<std::size_t>(std::ranges::count(text, ':'));
  if (colons > 2 || fields.size() != pattern.size() + (colons > 0 ? colons + 1 : 0)) return std::nullopt;
  const auto numberAt = [&fields](std::size_t at) {
    return fields[at].size() > 4 ? -1 : static_cast<int>(parseInteger(fields[at]).value_or(-1));
  };
  const std::size_t yearAt = pattern.find('y');
  const std::size_t monthAt = pattern.find('m');
  const bool hasDay = pattern.size() == 3;
  const int named = monthNamed(fields[monthAt]);
  const int month = named > 0 ? named : numberAt(monthAt);
  const int day = hasDay ? numberAt(pattern.find('d')) : 1;
  int year = numberAt(yearAt);
  if (fields[yearAt].size() == 2 && hasDay && year >= 0) year += year < firstYear - 1900 ? 2000 : 1900;
  // Nobody who writes dots puts the month before the day.
  const bool isDotted = named == 0 && text.find('.') != std::string_view::npos;
  if (year < 1000 || month > 12 || day > 31 || (isDotted && pattern == "mdy")) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  double unit = 1.0 / 24;
  for (std::size_t at = pattern.size(); at < fields.size(); ++at, unit /= 60) {
    if (numberAt(at) < 0) return std::nullopt;
    days += unit * numberAt(at);
  }
  return days;
}

/// None unless all are at one time of one day of the month, or of the last where a month is too short.
std::vector<double> monthsOf(std::span<const double> days) {
  using namespace std::chrono;
  const auto dateOf = [](double at) {
    return year_month_day(sys_days(std::chrono::days(std::lround(std::floor(at)))));
  };
  const auto timeOf = [](double at) { return std::lround((at - std::floor(at)) * secondsPerDay); };
  day usual(1);
  for (const double at : days) usual = std::max(usual, dateOf(at).day());
  std::vector<double> counts;
  for (const double at : days) {
    const year_month_day date = dateOf(at);
    if (date.day() != std::min(usual, (date.year() / date.month() / last).day()) ||
        timeOf(at) != timeOf(days.front()))
      return {};
    counts.push_back(12.0 * static_cast<int>(date.year()) + static_cast<unsigned>(date.month()));
  }
  return counts;
}

/// `scale` turns the times into whole numbers.
std::vector<double> onGrid(std::span<const double> times, double scale) {
  const double first = std::ranges::min(times);
  long long step = 0;
  for (const double time : times) step = std::gcd(step, std::llround((time - first) * scale));
  std::vector<double> places;
  for (const double time : times)
    places.push_back(1 + std::round((time - first) * scale / static_cast<double>(std::max(step, 1LL))));
  return places;
}

}  // namespace

std::vector<double> stepsOf(std::span<const double> days) {
  std::vector<double> bySeconds = onGrid(days, secondsPerDay);
  const std::vector<double> months = monthsOf(days);
  if (months.empty()) return bySeconds;
  std::vector<double> byMonths = onGrid(months, 1);
  return std::ranges::max(byMonths) < std::ranges::max(bySeconds) ? byMonths : bySeconds;
}

std::vector<DateReading> readDates(std::span<const std::string> texts) {
  std::vector<DateReading> readings;
  for (const Pattern& pattern : patterns) {
    const auto read = [&](int firstYear) {
      std::vector<double> days;
      for (const std::string& text : texts) {
        const std::optional<double> day = dayOf(text, pattern.fields, firstYear);
        if (!day) return std::vector<double>();
        days.push_back(*day);
      }
      return days;
    };
    // Two digits stand for a year from 1969 on in POSIX, and from 1930 on in spreadsheets.
    const std::vector<double> days = read(1969);
    if (days.empty()) continue;
    readings.push_back({std::string(pattern.order), days});
    if (const std::vector<double> earlier = read(1930); earlier != days)
      readings.push_back({readings.back().order + " from 1930", earlier});
  }
  return readings;
}

}  // namespace credence::run
