#pragma once

#include "app/cli/command.h"
#include "core/formats/output/destination.h"
#include "core/formats/tables/results/result_table.h"

namespace credence::cli {

/// The options of every command that gives a table of results.
class TableOptions {
public:
  void declare(Options& options);
  /// Call it before the work, so that a slip costs nothing. The output may replace none of `inputs`.
  void check(const Context& context, const formats::Paths& inputs);

  /// Whether the table is for a file or another program, and so comes alone.
  [[nodiscard]] bool isExport() const { return destination_ || format_ != nullptr; }
  [[nodiscard]] bool isUsed() const;
  /// As aligned text, in the chosen style.
  [[nodiscard]] std::string text(formats::ResultTable table) const;
  /// Prints it or saves it.
  void deliver(formats::ResultTable table) const;

private:
  const formats::ResultFormat* format_ = nullptr;  ///< Null for text.
  bool hasFormat_ = false;
  formats::TableStyle style_;
  std::filesystem::path output_;
  bool overwrite_ = false;
  std::optional<formats::Destination> destination_;
};

}  // namespace credence::cli
