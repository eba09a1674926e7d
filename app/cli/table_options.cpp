#include "app/cli/table_options.h"

#include <algorithm>

#include "app/cli/console.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/tables/csv/records.h"
#include "core/sweep/spec/named_files.h"

namespace credence::cli {

void TableOptions::declare(Options& options) {
  options.add({"--format", "NAME", "Give the table as text, csv, markdown, latex, html or xlsx [text]",
               [this](const std::string& text) {
                 std::vector<std::string_view> ids;
                 for (const formats::ResultFormat& format : formats::resultFormats())
                   ids.push_back(format.id);
                 const std::size_t choice = parseChoice(text, ids);
                 format_ = choice == 0 ? nullptr : &formats::resultFormats()[choice];
                 hasFormat_ = true;
               }});
  options.add({"--columns", "NAME,...", "Only these columns of the table, in this order",
               [this](const std::string& text) {
                 formats::csv::Records names(text, ',');
                 if (!names.next() || names.isBlank()) throw UsageError("expected names, such as mean,sd");
                 style_.columns.assign(names.fields().begin(), names.fields().end());
               }});
  options.add("--decimals", "N", style_.decimals, "Round the table's estimates to N decimals");
  options.add("--digits", "N", style_.digits, "Round them to N significant digits");
  options.add("-o,--output", "FILE", output_,
              "Save the table; the ending picks its format: .csv, .md, .tex, .html, .xlsx");
  options.flag("--overwrite", overwrite_, "Replace that file");
}

void TableOptions::check(const Context& context, const formats::Paths& inputs) {
  if (style_.decimals && style_.digits) throw UsageError("--decimals and --digits exclude each other");
  if (style_.decimals.value_or(0) < 0 || style_.decimals > 15)
    throw UsageError("--decimals must lie between 0 and 15");
  if (style_.digits.value_or(1) < 1 || style_.digits > 17)
    throw UsageError("--digits must lie between 1 and 17");
  if (context.json && isUsed())
    throw UsageError("--json and --format exclude each other, as do --json and the table's other options");
  if (output_.empty()) {
    if (format_ != nullptr && !format_->isText()) throw UsageError("a workbook needs --output");
    return;
  }
  if (!hasFormat_) {
    const std::string ending = toLowerAscii(output_.extension().string());
    const auto found = std::ranges::find_if(
        formats::resultFormats(),
        [&ending](const formats::ResultFormat& each) { return ending == '.' + std::string(each.suffix); });
    if (found == formats::resultFormats().end())
      throw UsageError("--output must end in .txt, .csv, .md, .tex, .html or .xlsx, or come with --format");
    format_ = &*found;
  }
  destination_.emplace(output_,
                       formats::Replacing{overwrite_, [inputs] { return sweep::filesBehind(inputs); }});
}

bool TableOptions::isUsed() const {
  return format_ != nullptr || !output_.empty() || !style_.columns.empty() || style_.decimals ||
         style_.digits;
}

std::string TableOptions::text(formats::ResultTable table) const {
  return formats::resultFormat("text").write(formats::styled(std::move(table), style_));
}

void TableOptions::deliver(formats::ResultTable table) const {
  const std::string bytes =
      format_ == nullptr ? text(std::move(table)) : format_->write(formats::styled(std::move(table), style_));
  if (destination_) destination_->writeBytes(bytes);
  printResult(destination_ ? "Wrote " + printable(output_.string(), 400) + '\n' : bytes);
}

}  // namespace credence::cli
