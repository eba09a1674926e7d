#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/convert_trace.h"
#include "core/array/slice.h"
#include "core/array/values.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formats/convert/conversion.h"
#include "core/run/named_files.h"

namespace credence::cli {
namespace {

std::string toJson(const formats::Conversion& asked, const formats::ConversionResult& result) {
  Json arrays = Json::array();
  for (const formats::WrittenArray& written : result.arrays) {
    arrays.push_back({{"dataset", written.path}, {"shape", written.shape}, {"dtype", written.type}});
    if (written.moments) arrays.back().update({{"mean", written.moments->mean}, {"sd", written.moments->sd}});
  }
  return jsonLine({{"output", asked.destination.string()},
                   {"format", result.format->id},
                   {"device", result.device},
                   {"arrays", arrays},
                   {"warnings", result.notes}});
}

std::string toText(const formats::Conversion& asked, const formats::ConversionResult& result) {
  std::string text =
      fmt::format("Wrote {} ({}){}\n", printable(asked.destination.string(), 400), result.format->name,
                  result.device == device::cpu ? "" : " with " + result.device);
  for (const formats::WrittenArray& written : result.arrays) {
    text += fmt::format("  {}{}{}, {}", printable(written.path, 200), written.path.empty() ? "" : ": ",
                        written.type, array::describeShape(written.shape));
    if (written.moments) {
      text += fmt::format(", normalised with mean {} and sd {}", formatSignificant(written.moments->mean, 9),
                          formatSignificant(written.moments->sd, 9));
    }
    text += '\n';
  }
  return text;
}

class ConvertCommand final : public Command {
public:
  ConvertCommand() : Command("convert", "Convert a trace, an array or a table to another format") {}

  void declare(Options& options) override {
    options.argument("SOURCE", asked_.source, "A trace or run, a .npy, .npz, HDF5 or Zarr file, or a table");
    options.argument("DESTINATION", asked_.destination,
                     "Its ending picks the format: .nc, .zarr, .csv, .npy, .npz, .h5");
    options.add(
        "--to", "FORMAT", asked_.format,
        "Whatever the ending: zarr, zarr3, hdf5, npy, npz, csv; for a trace also netcdf, pymc3, stan-csv");
    options.flag("--overwrite", asked_.overwrite,
                 "Replace the destination, or only the array of that name in it");
    options.add("--dataset", "PATH", asked_.datasets,
                "The array or group to take, and its name in the destination, which keeps its other arrays");
    options.add("--sheet", "NAME", asked_.sheet, "The sheet of a workbook, or data frame of an .RData file");
    options.add("--as", "PATH", asked_.name,
                "Another name in the destination; / is the root of a Zarr store");
    options.add("--with", "FILE", asked_.moreSources,
                "Take this file's arrays too, as further columns or arrays");
    options.add("--slice", "SLICE", asked_.transforms.slice,
                "Take only this part, as in NumPy: '0:10,::2,-1'");
    options.flag("--normalize", asked_.transforms.normalize, "Write (x - mean) / sd, with the population sd");
    options.add({"--axis", "N", "Normalise along this axis, as in NumPy: 0 takes each column by itself",
                 [this](const std::string& text) {
                   const bool fromEnd = text.starts_with('-');
                   parseValue(text.substr(fromEnd ? 1 : 0), asked_.transforms.axis);
                   if (fromEnd) *asked_.transforms.axis *= -1;
                 }});
    declareEncoding(options);
    options.add("--threads", "N", threads_, "Use this many threads [all cores]");
    declareDevice(options, asked_.device, "Where normalising and building a table run");
    trace_.declare(options);
  }

  ExitStatus run(const Context& context) override {
    if (!hasArrayOptions() && trace_.applies(asked_.source, asked_.destination, asked_.format)) {
      if (device::resolve(asked_.device) != device::cpu)
        printWarning(asked_.device + " is not used: a whole trace is only copied");
      return trace_.run(asked_.source, asked_.destination, asked_.format, asked_.overwrite, context);
    }
    checkUsage();
    asked_.spared = [this] { return credence::run::filesBehind(formats::Paths{asked_.source}); };
    const WorkOptions work = workWithStatus("Converting", threads_, context.stop);
    const formats::ConversionResult result = formats::convertArrays(asked_, work);
    showStatus("");
    for (const std::string& note : result.notes) printWarning(note);
    printResult(context.json ? toJson(asked_, result) : toText(asked_, result));
    return ExitStatus::Success;
  }

private:
  void declareEncoding(Options& options) {
    formats::Encoding& encoding = asked_.encoding;
    options.add({"--chunks", "64,64", "The size of a chunk along each axis, for Zarr and HDF5 [about 1 MiB]",
                 [&encoding](const std::string& text) {
                   const auto sizes = array::parseSizes(text);
                   if (!sizes)
                     throw UsageError(
                         fmt::format("expected sizes from 1, such as 64,64, not '{}'", printable(text)));
                   encoding.chunks = *sizes;
                 }});
    options.add(
        {"--compress", "CODEC",
         "none or gzip; for Zarr also zstd, blosc-lz4, blosc-zstd [blosc-lz4 for Zarr, else none]",
         [&encoding](const std::string& text) {
           constexpr std::array<std::string_view, 5> names{"none", "gzip", "zstd", "blosc-lz4", "blosc-zstd"};
           encoding.compressor = static_cast<formats::Compressor>(parseChoice(text, names) + 1);
         }});
    options.add("--level", "N", encoding.level, "How hard to compress: 1 to 9, or to 22 for zstd");
    options.add({"--order", "C|F", "Store the last or the first axis fastest [C]",
                 [&encoding](const std::string& text) {
                   encoding.fortranOrder = parseChoice(text, std::array<std::string_view, 2>{"C", "F"}) == 1;
                 }});
    options.flag("--big-endian", encoding.bigEndian, "Store the most significant byte first");
  }

  [[nodiscard]] bool hasArrayOptions() const {
    return !asked_.datasets.empty() || !asked_.sheet.empty() || asked_.name || !asked_.moreSources.empty() ||
           asked_.transforms != formats::Transforms{} || asked_.encoding != formats::Encoding{};
  }

  void checkUsage() const {
    if (trace_.selects())
      throw UsageError(
          "--burn, --thin, --chain, --var and --data are for a whole trace; cut an array with --slice");
    if (asked_.transforms.axis && !asked_.transforms.normalize) throw UsageError("--axis needs --normalize");
    if (formats::findArrayOutputFormat(asked_.format, asked_.destination) != nullptr) return;
    if (!asked_.format.empty()) {
      throw UsageError(fmt::format("--to: arrays are written as zarr, zarr3, hdf5, npy, npz or csv, not '{}'",
                                   printable(asked_.format)));
    }
    throw UsageError(fmt::format(
        "the ending of {} names no format; use .nc, .zarr, .csv, .npy, .npz, .h5 or .hdf5, or give --to",
        asked_.destination.string()));
  }

  formats::Conversion asked_;
  TraceConversion trace_;
  std::uint64_t threads_ = 0;
};

}  // namespace

std::unique_ptr<Command> makeConvert() {
  return std::make_unique<ConvertCommand>();
}

}  // namespace credence::cli
