#include <fmt/format.h>

#include <algorithm>

#include <nlohmann/json.hpp>
#include <utility>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/array/box.h"
#include "core/array/values.h"
#include "core/base/text/display.h"
#include "core/base/text/utf8.h"
#include "core/formats/convert/conversion.h"
#include "core/formats/convert/sources.h"

namespace credence::cli {
namespace {

using array::Attributes;

constexpr std::size_t valuesAtOnce = std::size_t{1} << 20U;

Json jsonAttributes(const Attributes& attributes) {
  const auto asJson = []<class Held>(const Held& held) {
    if constexpr (std::is_same_v<Held, Attributes::Json>) {
      return formats::parseJson(held.text, "an attribute");
    } else {
      return Json(held);
    }
  };
  Json::object_t entries;
  for (const auto& [name, value] : attributes.all()) entries.emplace_back(name, std::visit(asJson, value));
  return entries;
}

std::string textAttributes(const Attributes& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes.all()) {
    text += fmt::format("  {} = {}\n", printable(name), printable(array::describe(value), 200));
  }
  return text.empty() ? text : "attributes\n" + text;
}

Json jsonFields(const std::string& path, const array::DatasetInfo& info) {
  return {{"dataset", path},
          {"shape", info.shape},
          {"dtype", array::typeName(info)},
          {"axes", info.axes},
          {"chunks", info.chunks},
          {"storage", info.storage},
          {"attributes", jsonAttributes(info.attributes)}};
}

std::string textFields(const array::DatasetInfo& info) {
  std::string text =
      fmt::format("shape     {}\ndtype     {}\n", array::describeShape(info.shape), array::typeName(info));
  if (!info.axes.empty())
    text += fmt::format("axes      {}\n", printable(fmt::to_string(fmt::join(info.axes, ", ")), 200));
  if (!info.chunks.empty()) text += fmt::format("chunks    {}\n", array::describeShape(info.chunks));
  if (!info.storage.empty()) text += fmt::format("storage   {}\n", info.storage);
  return text + textAttributes(info.attributes);
}

/// Narrow floats are widened exactly, and a complex number is a pair. A comma and a space follow each.
std::string jsonValues(const array::FlatValues& values) {
  std::string out;
  for (const std::string& text : values.texts) out.append(formats::dumpJson(text)).append(", ");
  const array::Array& numbers = values.numbers;
  const bool isComplex = array::isComplex(numbers.dtype());
  if (!isComplex && !array::isFloating(numbers.dtype())) {
    for (std::size_t i = 0; i < numbers.size(); ++i, out += ", ") array::appendElement(out, numbers, i);
    return out;
  }
  const auto part =
      numbers.dtype() == array::DType::Complex64 ? array::DType::Float32 : array::DType::Float64;
  std::vector<double> widened(numbers.size() * (isComplex ? 2 : 1));
  array::toDoubles(isComplex ? part : numbers.dtype(), numbers.bytes(), widened);
  for (std::size_t i = 0; i < widened.size(); ++i) {
    if (isComplex && i % 2 == 0) out += '[';
    formats::appendJsonNumber(out, widened[i]);
    out += isComplex && i % 2 == 1 ? "], " : ", ";
  }
  return out;
}

/// A line for each row, which is the last axis unless that is the only one.
void appendTextValues(std::string& out, const array::FlatValues& values, array::Range positions,
                      std::size_t columns) {
  for (std::size_t i = 0; i < positions.count; ++i) {
    if (values.texts.empty()) {
      array::appendElement(out, values.numbers, i);
    } else {
      out += printable(values.texts[i], values.texts[i].size());
    }
    out += (positions.first + i + 1) % columns == 0 ? '\n' : '\t';
  }
}

array::Grid blocksOf(const array::Dataset& dataset) {
  return {{array::elementCount(dataset.shape())}, {valuesAtOnce}};
}

array::FlatValues read(const array::Dataset& dataset, array::Range positions, const Context& context) {
  if (context.stop.stop_requested()) throw Cancelled();
  return array::readFlat(dataset, positions);
}

void printJsonValues(const array::Dataset& dataset, Json head, const Context& context) {
  const array::Grid blocks = blocksOf(dataset);
  // Damage must be found before anything is printed, or the output would be half an object.
  for (std::size_t block = 1; block < blocks.size(); ++block)
    read(dataset, blocks.region(block).front(), context);
  bool isRead = true;
  formats::JsonListWriter list(std::move(head), "values",
                               [&isRead](std::string_view text) { isRead = printResult(text); });
  for (std::size_t block = 0; block < blocks.size() && isRead; ++block) {
    const std::string entries = jsonValues(read(dataset, blocks.region(block).front(), context));
    list.add(std::string_view(entries).substr(0, entries.size() - 2));
  }
  list.finish();
}

class ShowCommand final : public Command {
public:
  ShowCommand() : Command("show", "Describe an array, or list those in a file") {}

  void declare(Options& options) override {
    options.argument("ARRAY", path_, "A .npy, .npz, HDF5 or Zarr file; also a trace or a table");
    options.add("--dataset", "PATH", dataset_, "The array or group inside a file that holds several");
    options.add("--sheet", "NAME", sheet_, "The sheet of a workbook, or data frame of an .RData file");
    options.add("--slice", "SLICE", slice_, "Only this part, as in NumPy: '0:10,::2,-1'");
    options.flag("--values", values_, "Print the values too, in C order");
  }

  ExitStatus run(const Context& context) override {
    const formats::ArraySource source = formats::openArrays(path_, {.stop = context.stop}, sheet_);
    for (const std::string& note : source.notes) printWarning(note);
    const array::Container& container = *source.container;
    const std::string asked = source.resolve(dataset_);
    if (!values_ && slice_.empty() && array::datasetPaths(container, asked).size() != 1) {
      printResult(list(source, asked, context.json));
      return ExitStatus::Success;
    }
    const std::string path = array::chooseDataset(container, asked);
    const array::DatasetPtr dataset =
        formats::applyTransforms(container.dataset(path), {.slice = slice_}).dataset;
    if (context.json) {
      Json head{{"format", source.format}};
      head.update(jsonFields(path, dataset->info()));
      values_ ? printJsonValues(*dataset, std::move(head), context) : printJson(head);
      return ExitStatus::Success;
    }
    std::string text =
        fmt::format("{} ({})\n{}{}", array::describePlace(printable(path_.string(), 400), path),
                    source.format, textFields(dataset->info()), values_ ? "\n" : "");
    const array::Grid blocks = blocksOf(*dataset);
    for (std::size_t block = 0; values_ && block < blocks.size(); ++block) {
      if (block > 0 && !printResult(std::exchange(text, {}))) break;
      const array::Range positions = blocks.region(block).front();
      appendTextValues(text, read(*dataset, positions, context), positions,
                       array::columnCount(dataset->shape()));
    }
    printResult(text);
    return ExitStatus::Success;
  }

private:
  [[nodiscard]] std::string list(const formats::ArraySource& source, const std::string& group,
                                 bool json) const {
    const auto paths = array::datasetPaths(*source.container, group);
    std::size_t width = 0;
    for (const std::string& path : paths) width = std::max(width, countCharacters(printable(path, 200)));
    std::string lines;
    Json arrays = Json::array();
    for (const std::string& path : paths) {
      lines += fmt::format("  {:{}}  ", printable(path, 200), width);
      try {
        const array::DatasetInfo info = source.container->dataset(path)->info();
        lines += fmt::format("{:10}  {}\n", array::typeName(info), array::describeShape(info.shape));
        if (json) arrays.push_back(jsonFields(path, info));
      } catch (const Error& error) {
        lines += fmt::format("{}\n", error.what());
        arrays.push_back({{"dataset", path}, {"error", error.what()}});
      }
    }
    const Attributes attributes = source.container->attributes(group);
    if (json)
      return jsonLine({{"format", source.format},
                       {"attributes", jsonAttributes(attributes)},
                       {"arrays", std::move(arrays)}});
    return fmt::format("{} ({}) holds {} arrays\n{}{}",
                       array::describePlace(printable(path_.string(), 400), group), source.format,
                       paths.size(), lines, textAttributes(attributes));
  }

  std::filesystem::path path_;
  std::string dataset_;
  std::string sheet_;
  std::string slice_;
  bool values_ = false;
};

}  // namespace

std::unique_ptr<Command> makeShow() {
  return std::make_unique<ShowCommand>();
}

}  // namespace credence::cli
