#include "core/formats/convert/conversion.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/array/accelerator.h"
#include "core/array/blocks.h"
#include "core/array/slice.h"
#include "core/array/values.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/output.h"
#include "core/base/text/display.h"
#include "core/base/text/words.h"
#include "core/formats/arrays/hdf5/hdf5.h"
#include "core/formats/convert/flat_table.h"
#include "core/formats/convert/sources.h"

namespace credence::formats {
namespace {

namespace fs = std::filesystem;
using array::NodeKind;
using array::partOf;

constexpr std::array<ArrayOutputFormat, 6> outputFormats{{
    {"zarr", "Zarr v2", ".zarr", ArrayFormat::Zarr2},
    {"zarr3", "Zarr v3", ".zarr", ArrayFormat::Zarr3},
    {"hdf5", "HDF5", ".h5", ArrayFormat::Hdf5},
    {"npy", "NumPy .npy", ".npy", ArrayFormat::Npy},
    {"npz", "NumPy .npz", ".npz", ArrayFormat::Npz},
    {"csv", "CSV", ".csv", std::nullopt},
}};

/// Of a normalising conversion, about this much of the time goes to the first pass.
constexpr double measuringShare = 0.3;

bool isZarr(std::optional<ArrayFormat> format) {
  return format == ArrayFormat::Zarr2 || format == ArrayFormat::Zarr3;
}

struct Item {
  std::string name;  ///< In the destination.
  std::function<array::DatasetPtr()> open;
  fs::path file{};
  std::string nameInFile{};
  array::DatasetPtr spelling{};  ///< If ArraySource::spellings has it.
};

class Converter {
public:
  Converter(const Conversion& conversion, const WorkOptions& work)
      : asked_(conversion),
        work_(work),
        destination_(conversion.destination, {.overwrite = true}),
        format_(chooseFormat()),
        accelerator_(array::Accelerator::open(conversion.device)) {}

  ConversionResult run() {
    const ArraySource source = open(asked_.source, asked_.sheet);
    gather(source);
    for (const fs::path& path : asked_.moreSources) gatherMore(path);
    if (items_.empty()) throw Error(fmt::format("{} holds no arrays", asked_.source.string()));
    if (format_->container == ArrayFormat::Npy && items_.size() > 1) reduceToOne(source);
    settleNames();
    const WriteMode mode = checkDestination();
    destination_.write(
        [&](const fs::path& path) { format_->container ? writeContainer(path, mode) : writeTable(path); });
    result_.format = format_;
    result_.device = accelerator_ ? accelerator_->worker() : device::cpu;
    if (accelerator_ && result_.device == device::cpu)
      result_.notes.push_back(asked_.device +
                              " was not used: only normalising and building a table run on a device");
    return std::move(result_);
  }

private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(fmt::format("cannot write {}: {}", asked_.destination.string(), problem));
  }

  [[nodiscard]] bool isNamed() const { return !asked_.datasets.empty() || asked_.name; }
  [[nodiscard]] bool holdsSeveral() const {
    return format_->container && format_->container != ArrayFormat::Npy;
  }

  [[nodiscard]] const ArrayOutputFormat* chooseFormat() const {
    const ArrayOutputFormat* format = findArrayOutputFormat(asked_.format, asked_.destination);
    if (format == nullptr) fail("arrays are written as .npy, .npz, .h5, .hdf5, .nc, .zarr or .csv");
    const bool joinsVersion3 = asked_.format.empty() && isZarr(format->container) && isNamed() &&
                               detectArrayFormat(destination_.path()) == ArrayFormat::Zarr3;
    return joinsVersion3 ? findArrayOutputFormat("zarr3", {}) : format;
  }

  ArraySource open(const fs::path& path, const std::string& sheet = {}) {
    ArraySource source = openArrays(path, {work_.threads, work_.stop}, sheet);
    result_.notes.insert(result_.notes.end(), source.notes.begin(), source.notes.end());
    return source;
  }

  /// Takes what is at `path` and below, to be called `name`.
  void take(const ArraySource& source, const std::string& path, const std::string& name) {
    const auto& container = source.container;
    const auto kind = container->kindOf(path);
    if (!kind) array::datasetPaths(*container, path);  // Throws, with the choices.
    std::vector<array::Node> nodes{{path, *kind}};
    if (kind == NodeKind::Group)
      std::ranges::move(array::listTree(*container, path), std::back_inserter(nodes));
    for (const array::Node& node : nodes) {
      std::string target = array::joinPath(name, array::cleanPath(node.name.substr(path.size())));
      if (const auto lost = hdf5::unreadAttributes(*container, node.name); !lost.empty()) {
        result_.notes.push_back(
            fmt::format("{}: attributes that are not plain numbers or text are left out: {}",
                        array::describePlace(container->origin(), node.name),
                        printable(fmt::to_string(fmt::join(lost, ", ")), 1000)));
      }
      if (node.kind == NodeKind::Group) {
        groups_.emplace_back(std::move(target), container->attributes(node.name));
      } else {
        items_.push_back({std::move(target),
                          [container, inner = node.name] { return container->dataset(inner); },
                          container->origin(), node.name});
        if (source.spellings.contains(node.name)) items_.back().spelling = source.spellings.at(node.name);
      }
    }
  }

  void gather(const ArraySource& source) {
    if (asked_.datasets.empty()) return take(source, "", "");
    for (const std::string& typed : asked_.datasets) {
      std::string path = source.resolve(typed);
      // The name is then meant for the destination alone.
      if (!source.container->kindOf(path) && asked_.datasets.size() == 1 && !asked_.name) {
        const auto all = array::datasetPaths(*source.container);
        if (all.size() == 1 && (all.front().empty() || format_->container != ArrayFormat::Npy))
          path = all.front();
      }
      take(source, path, array::cleanPath(typed));
    }
  }

  void gatherMore(const fs::path& path) {
    const ArraySource source = open(path);
    const bool isLone = source.container->kindOf("") == NodeKind::Dataset;
    take(source, "", isLone ? withoutSlash(path).stem().string() : "");
  }

  void reduceToOne(const ArraySource& source) {
    if (!source.isTable || !asked_.moreSources.empty()) {
      if (asked_.datasets.empty() && asked_.moreSources.empty()) array::chooseDataset(*source.container, "");
      fail(fmt::format("a .npy file holds one array, not {}", items_.size()));
    }
    std::vector<array::DatasetPtr> columns;
    for (const Item& item : items_) columns.push_back(item.open());
    items_ = {{"", [matrix = stackColumns(columns, asked_.source.string(), accelerator_.get())] {
                 return matrix;
               }}};
  }

  void settleNames() {
    const bool isAlone = items_.size() == 1;
    if (asked_.name) {
      const std::string name = array::cleanPath(*asked_.name);
      // One array takes the name, and several go into a group of that name.
      for (Item& item : items_) item.name = isAlone ? name : array::joinPath(name, item.name);
      for (auto& group : groups_) group.first = array::joinPath(name, group.first);
      if (isAlone) groups_.clear();
    }
    Item& first = items_.front();
    // xarray, for which axes are named, opens only groups.
    const bool isBareZarr =
        isAlone && isZarr(format_->container) && !isNamed() && first.open()->info().axes.empty();
    if (isBareZarr || (isAlone && format_->container == ArrayFormat::Npy)) first.name.clear();
    if (isAlone && first.name.empty() &&
        (isZarr(format_->container) || format_->container == ArrayFormat::Npy)) {
      return groups_.clear();
    }
    if (first.name.empty())
      first.name = isAlone && holdsSeveral() ? "data" : withoutSlash(asked_.source).stem().string();
    std::set<std::string_view> names;
    for (const Item& item : items_) {
      if (!names.insert(item.name).second)
        fail(fmt::format("two arrays would be called \"{}\"", printable(item.name)));
    }
  }

  void checkRoomFor(const array::Container& existing, std::string_view name,
                    std::span<const Item> readFromIt) const {
    for (auto parent = array::parentPath(name); !parent.empty(); parent = array::parentPath(parent)) {
      if (existing.kindOf(parent) == NodeKind::Dataset)
        fail(fmt::format("{} is an array, not a group", printable(parent)));
    }
    const auto kind = existing.kindOf(name);
    if (kind == NodeKind::Group) fail(fmt::format("{} is a group, not an array", printable(name)));
    if (!kind) return;
    for (const Item& item : readFromIt) {
      const bool isSource = isZarr(format_->container)
                                ? overlaps(item.file / item.nameInFile, destination_.path() / name)
                                : item.nameInFile == name;
      if (isSource)
        fail(fmt::format("that would destroy the source {}; give the new array another name",
                         printable(name)));
    }
    if (!asked_.overwrite) {
      throw WouldOverwrite(fmt::format("{} already holds {}; overwrite it or choose another name",
                                       asked_.destination.string(), printable(name)));
    }
  }

  [[nodiscard]] WriteMode checkDestination() const {
    const fs::path& destination = destination_.path();
    if (isNamed() && holdsSeveral() && !items_.front().name.empty() &&
        detectArrayFormat(destination) == format_->container &&
        isFolder(destination) == isZarr(format_->container)) {
      const auto existing = openContainer(destination);
      if (existing->kindOf("") == NodeKind::Group) {
        std::vector<Item> readFromIt = items_;
        std::erase_if(readFromIt, [&](const Item& item) { return !overlaps(item.file, destination); });
        for (const Item& item : items_) checkRoomFor(*existing, item.name, readFromIt);
        // Arrays may be added to the very file that they come from, but to no data of a run.
        if (readFromIt.empty()) destination_.require({true, asked_.spared});
        return WriteMode::Add;
      }
    }
    destination_.require({asked_.overwrite, [this] {
                            Paths inputs = asked_.spared ? asked_.spared() : Paths();
                            inputs.insert(inputs.end(), asked_.moreSources.begin(), asked_.moreSources.end());
                            inputs.push_back(asked_.source);
                            return inputs;
                          }});
    if (isFolder(destination) && !format_->container) fail("it is a folder");
    return WriteMode::Replace;
  }

  array::DatasetPtr prepare(const Item& item, const WorkOptions& work) {
    if (work.stop.stop_requested()) throw Cancelled();
    const auto [dataset, moments] = applyTransforms(item.open(), asked_.transforms, work, accelerator_);
    result_.arrays.push_back({item.name, array::typeName(dataset->info()), dataset->shape(), moments});
    return dataset;
  }

  /// Where each item starts in a progress that runs from 0 to 1, and where the last ends.
  [[nodiscard]] std::vector<double> milestones() const {
    std::vector<double> marks{0};
    for (const Item& item : items_) {
      marks.push_back(marks.back() + 1 + static_cast<double>(array::elementCount(item.open()->shape())));
    }
    const double total = marks.back();
    for (double& mark : marks) mark /= total;
    return marks;
  }

  void writeContainer(const fs::path& path, WriteMode mode) {
    const std::vector<double> marks = milestones();
    const double start = mode == WriteMode::Add ? 0.1 : 0;
    const double end = format_->container == ArrayFormat::Npz ? 0.5 : 1;
    const double measured = asked_.transforms.normalize ? measuringShare : 0;
    const auto writer = createContainer(path, *format_->container, mode, partOf(work_, 0, start));
    for (const auto& [group, attributes] : groups_) writer->addGroup(group, attributes);
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const WorkOptions part = partOf(partOf(work_, start, end), marks[i], marks[i + 1]);
      const array::DatasetPtr dataset = prepare(items_[i], partOf(part, 0, measured));
      writer->addDataset(items_[i].name, *dataset, asked_.encoding, partOf(part, measured, 1));
    }
    if (work_.stop.stop_requested()) throw Cancelled();
    writer->commit(partOf(work_, end, 1));
  }

  void writeTable(const fs::path& path) {
    const Encoding& encoding = asked_.encoding;
    if (!encoding.chunks.empty() || encoding.level || encoding.bigEndian || encoding.fortranOrder ||
        (encoding.compressor != Compressor::Default && encoding.compressor != Compressor::None)) {
      fail("CSV has no chunks, compression, byte order or memory order");
    }
    const std::vector<double> marks = milestones();
    const double measured = asked_.transforms.normalize ? measuringShare / 3 : 0;
    std::vector<NamedDataset> columns;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      columns.push_back(
          {items_[i].name, prepare(items_[i], partOf(work_, measured * marks[i], measured * marks[i + 1]))});
      if (items_[i].spelling && !asked_.transforms.normalize)
        columns.back().dataset = applyTransforms(items_[i].spelling, asked_.transforms).dataset;
    }
    writeFlatTable(path, columns, partOf(work_, measured, 1), accelerator_.get());
  }

  const Conversion& asked_;
  const WorkOptions& work_;
  Destination destination_;
  const ArrayOutputFormat* format_;
  std::shared_ptr<array::Accelerator> accelerator_;
  std::vector<Item> items_;
  std::vector<std::pair<std::string, array::Attributes>> groups_;
  ConversionResult result_{};
};

}  // namespace

std::span<const ArrayOutputFormat> arrayOutputFormats() {
  return outputFormats;
}

const ArrayOutputFormat* findArrayOutputFormat(std::string_view id, const fs::path& path) {
  const std::string ending = toLowerAscii(withoutSlash(path).extension().string());
  if (id == "netcdf" || id == "h5" || (id.empty() && (ending == ".hdf5" || ending == ".nc"))) id = "hdf5";
  const auto* found = std::ranges::find_if(outputFormats, [&](const ArrayOutputFormat& format) {
    return id.empty() ? format.ending == ending : format.id == id;
  });
  return found == outputFormats.end() ? nullptr : found;
}

fs::path suggestOutput(const fs::path& source, std::string_view ending) {
  return nextFreeName(withoutSlash(source).replace_extension(ending));
}

array::Normalized applyTransforms(array::DatasetPtr dataset, const Transforms& transforms,
                                  const WorkOptions& work,
                                  const std::shared_ptr<array::Accelerator>& accelerator) {
  if (!transforms.slice.empty()) {
    try {
      dataset = array::sliced(dataset, array::parseSlice(transforms.slice, dataset->shape()));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", dataset->info().origin, error.what()));
    }
  }
  return transforms.normalize ? array::normalize(dataset, transforms.axis, work, accelerator)
                              : array::Normalized{dataset, std::nullopt};
}

ConversionResult convertArrays(const Conversion& conversion, const WorkOptions& work) {
  return Converter(conversion, work).run();
}

}  // namespace credence::formats
