#include "core/formats/tables/csv/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/error.h"
#include "core/base/platform/memory.h"
#include "core/base/text/display.h"
#include "core/formats/tables/csv/csv_text.h"
#include "core/formats/tables/csv/records.h"
#include "core/formats/tables/dictionary.h"

namespace credence::formats::csv {
namespace {

constexpr std::size_t minBlockBytes = 1U << 20U;
constexpr std::size_t maxBlocks = 32;

/// What one block holds of one column, other than its numbers.
struct Part {
  double* numbers = nullptr;
  bool asText = false;
  Marks marks = 0;
  Dictionary dictionary{};
  std::vector<std::uint32_t> codes{};  ///< Up to the last cell that has one.
};

/// Whole lines that one thread reads.
struct Block {
  std::string_view text;
  std::size_t offset = 0;  ///< Where its rows go in each column, before the gaps are closed.
  std::size_t capacity = 0;
  std::size_t records = 0;
  std::vector<std::uint32_t> rowNumbers{};  ///< From 0 in the block.
  std::vector<Part> parts{};
  std::string fault{};  ///< Of the record after those counted.
};

std::vector<Block> split(std::string_view text, std::size_t count) {
  std::vector<Block> blocks;
  for (; count > 0 && !text.empty(); --count) {
    const std::size_t end = std::min(text.find('\n', text.size() / count), text.size() - 1) + 1;
    blocks.push_back({text.substr(0, end)});
    text.remove_prefix(end);
  }
  return blocks;
}

std::size_t countLines(std::string_view text) {
  std::size_t lines = 1;
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++lines;
  return lines;
}

class BodyReader {
public:
  BodyReader(const Layout& layout, const std::vector<bool>& asText, const WorkOptions& work)
      : layout_(layout), asText_(asText), work_(work), quiet_{work.threads, work.stop} {
    // Unnamed columns at the right may come from nothing but a delimiter at the end of the header.
    while (minWidth_ > 1 && layout.hasHeader && layout.names[minWidth_ - 1].empty()) --minWidth_;
  }

  Body read(std::string_view origin) {
    // Blocks start at line ends. If one of those lies inside quotes, the block before it has an open quote.
    readBlocks(std::clamp<std::size_t>(layout_.body.size() / minBlockBytes, 1, maxBlocks));
    const auto failed = [](const Block& block) { return !block.fault.empty(); };
    if (blocks_.size() > 1 && std::ranges::any_of(blocks_, failed)) readBlocks(1);
    if (std::ranges::any_of(blocks_, failed)) {
      throw Error(
          fmt::format("{}: row {} {}", origin, layout_.firstRow + blocks_[0].records, blocks_[0].fault));
    }
    body_.table.origin = origin;
    body_.marks.resize(width_);
    numberRows();
    parallelFor(width_, quiet_, [this](std::size_t column, std::size_t) { join(column); });
    return std::move(body_);
  }

private:
  void readBlocks(std::size_t count) {
    blocks_ = split(layout_.body, count);
    parallelFor(blocks_.size(), quiet_, [this](std::size_t index, std::size_t) {
      Block& block = blocks_[index];
      // A row needs a byte for each cell, which keeps blank lines under a wide header from taking memory.
      block.capacity = std::min(countLines(block.text), block.text.size() / minWidth_ + 1);
    });
    std::size_t capacity = 0;
    for (Block& block : blocks_) block.offset = std::exchange(capacity, capacity + block.capacity);
    if (capacity * width_ > 16 * layout_.body.size() + minBlockBytes) width_ = minWidth_;
    body_.table.columns.resize(width_);
    parallelFor(width_, quiet_, [&](std::size_t column, std::size_t) {
      platform::reserveLarge(body_.table.columns[column].numbers, capacity);
      body_.table.columns[column].numbers.resize(capacity);
    });
    parallelFor(blocks_.size(), work_, [this](std::size_t index, std::size_t) { readBlock(blocks_[index]); });
  }

  void readBlock(Block& block) {
    block.parts.resize(width_);
    for (std::size_t column = 0; column < width_; ++column) {
      block.parts[column].numbers = body_.table.columns[column].numbers.data() + block.offset;
      block.parts[column].asText = asText_[column];
    }
    block.rowNumbers.reserve(block.capacity);
    for (Records records(block.text, layout_.delimiter); records.next(); ++block.records) {
      if (block.records % 4096 == 0 && work_.stop.stop_requested()) throw Cancelled();
      const std::span<const std::string_view> fields = records.fields();
      if (fields.front().empty() && records.isBlank() && !(width_ == 1 && records.raw() == "\"\"")) continue;
      if (fields.size() != width_ || records.hasOpenQuote()) {
        if (records.isRemark()) continue;
        block.fault = faultOf(records);
        if (!block.fault.empty()) return;
      }
      const std::size_t row = block.rowNumbers.size();
      CREDENCE_ASSERT(row < block.capacity);
      for (std::size_t column = 0; column < width_; ++column) {
        store(block.parts[column], row, column < fields.size() ? fields[column] : std::string_view());
      }
      block.rowNumbers.push_back(static_cast<std::uint32_t>(block.records));
    }
  }

  static void store(Part& part, std::size_t row, std::string_view cell) {
    if (!part.asText && readPlainNumber(cell, part.numbers[row], part.marks)) return;
    part.numbers[row] = std::numeric_limits<double>::quiet_NaN();
    part.codes.resize(row);
    part.codes.push_back(part.dictionary.codeOf(withoutFormulaGuard(cell)));
  }

  [[nodiscard]] std::string faultOf(const Records& records) const {
    const std::string shown = printable(records.raw(), 50);
    if (records.hasOpenQuote()) return fmt::format("has a quote that is not closed: {}", shown);
    const std::span<const std::string_view> fields = records.fields();
    const bool tooMany =
        !std::ranges::all_of(fields.subspan(std::min(width_, fields.size())), &std::string_view::empty);
    if (!tooMany && fields.size() >= minWidth_) return {};
    std::string_view hint = "; a cell with no value still needs its delimiter";
    if (tooMany) {
      hint = layout_.delimiter == ','
                 ? "; a cell with a comma in it, a decimal comma too, needs double quotes"
                 : "; a cell with the delimiter in it needs double quotes";
    }
    if (isComment(records.raw())) hint = "; if it is a comment, put a space after the #";
    return fmt::format("has {} cell{}, but the {} has {} ({}){}", fields.size(),
                       fields.size() == 1 ? "" : "s", layout_.hasHeader ? "header" : "first row", width_,
                       shown, hint);
  }

  void numberRows() {
    std::vector<std::uint32_t>& numbers = body_.table.rowNumbers;
    if (!blocks_.empty()) numbers.reserve(blocks_.back().offset + blocks_.back().capacity);
    auto first = static_cast<std::uint32_t>(layout_.firstRow);
    for (const Block& block : blocks_) {
      for (const std::uint32_t number : block.rowNumbers) numbers.push_back(first + number);
      first += static_cast<std::uint32_t>(block.records);
    }
    if (!numbers.empty()) body_.innerBlankRows = numbers.back() - numbers.front() + 1 - numbers.size();
  }

  void join(std::size_t index) {
    array::Column& column = body_.table.columns[index];
    Dictionary dictionary;
    std::size_t rows = 0;
    for (Block& block : blocks_) {
      const Part part = std::move(block.parts[index]);
      body_.marks[index] |= part.marks;
      if (block.offset != rows) std::copy_n(part.numbers, block.rowNumbers.size(), &column.numbers[rows]);
      std::vector<std::uint32_t> joined{0};
      for (const std::string_view text : part.dictionary.texts()) joined.push_back(dictionary.codeOf(text));
      if (!part.codes.empty()) column.codes.resize(body_.table.rowCount());
      for (std::size_t row = 0; row < part.codes.size(); ++row)
        column.codes[rows + row] = joined[part.codes[row]];
      rows += block.rowNumbers.size();
    }
    column.numbers.resize(rows);
    for (const std::string_view text : dictionary.texts()) column.spellings.push_back({std::string(text)});
  }

  const Layout& layout_;
  const std::vector<bool>& asText_;
  const WorkOptions& work_;
  WorkOptions quiet_;
  std::size_t width_ = layout_.names.size();
  std::size_t minWidth_ = width_;
  std::vector<Block> blocks_;
  Body body_;
};

}  // namespace

Body readBody(const Layout& layout, std::string_view origin, const std::vector<bool>& asText,
              const WorkOptions& work) {
  return BodyReader(layout, asText, work).read(origin);
}

}  // namespace credence::formats::csv
