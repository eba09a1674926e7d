#include <fmt/core.h>

#include <map>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/staged_path.h"
#include "core/formats/npy/npy.h"
#include "core/formats/storage/block_writer.h"
#include "core/formats/storage/zip.h"

namespace credence::formats::npy {
namespace {

namespace fs = std::filesystem;
using array::NodeKind;

class NpyFile final : public array::Container {
public:
  explicit NpyFile(const fs::path& path) : dataset_(readArray(fileBytes(path), path.string())) {}

  [[nodiscard]] std::string origin() const override { return dataset_->info().origin; }
  [[nodiscard]] std::optional<NodeKind> kindOf(std::string_view path) const override {
    return path.empty() ? std::optional(NodeKind::Dataset) : std::nullopt;
  }
  [[nodiscard]] std::vector<array::Node> list(std::string_view group) const override {
    require(group, NodeKind::Group);
    return {};
  }
  [[nodiscard]] array::Attributes attributes(std::string_view) const override { return {}; }
  [[nodiscard]] array::DatasetPtr dataset(std::string_view path) const override {
    require(path, NodeKind::Dataset);
    return dataset_;
  }

private:
  array::DatasetPtr dataset_;
};

/// A slash in the name of a member makes a group.
class NpzFile final : public array::Container {
public:
  explicit NpzFile(const fs::path& path) : origin_(path.string()), zip_(path) {
    groups_.try_emplace("");
    for (const std::string& member : zip_.names()) {
      if (!member.ends_with(ending)) continue;
      const std::string name = array::cleanPath(member.substr(0, member.size() - ending.size()));
      if (!name.empty() && members_.emplace(name, member).second) enter(name, NodeKind::Dataset);
    }
    for (const auto& [name, member] : members_) {
      if (!groups_.contains(name)) continue;
      throw Error(
          fmt::format("{} is both an array and a folder of arrays", array::describePlace(origin_, name)));
    }
  }

  [[nodiscard]] std::string origin() const override { return origin_; }
  [[nodiscard]] std::optional<NodeKind> kindOf(std::string_view path) const override {
    if (members_.contains(path)) return NodeKind::Dataset;
    return groups_.contains(path) ? std::optional(NodeKind::Group) : std::nullopt;
  }
  [[nodiscard]] std::vector<array::Node> list(std::string_view group) const override {
    require(group, NodeKind::Group);
    return groups_.find(group)->second;
  }
  [[nodiscard]] array::Attributes attributes(std::string_view) const override { return {}; }
  [[nodiscard]] array::DatasetPtr dataset(std::string_view path) const override {
    require(path, NodeKind::Dataset);
    const std::string& member = members_.find(path)->second;
    return readArray(zip_.member(member), array::describePlace(origin_, path),
                     zip_.isCompressed(member) ? "deflate" : "");
  }

private:
  void enter(std::string_view path, NodeKind kind) {
    for (bool isNew = true; isNew; kind = NodeKind::Group, path = array::parentPath(path)) {
      const auto [parent, added] = groups_.try_emplace(std::string(array::parentPath(path)));
      parent->second.push_back({std::string(array::lastName(path)), kind});
      isNew = added;
    }
  }

  std::string origin_;
  ZipArchive zip_;
  std::map<std::string, std::string, std::less<>> members_;
  std::map<std::string, std::vector<array::Node>, std::less<>> groups_;
};

void refuseChunks(const Encoding& encoding, const fs::path& path) {
  if (!encoding.chunks.empty()) {
    throw Error(fmt::format("cannot write {}: only Zarr and HDF5 have chunks", path.string()));
  }
}

class NpyWriter final : public ContainerWriter {
public:
  explicit NpyWriter(const fs::path& path) : staged_(path) {}

  void addGroup(std::string_view, const array::Attributes&) override {}
  void addDataset(std::string_view, const array::Dataset& source, const Encoding& encoding,
                  const WorkOptions& work) override {
    CREDENCE_ASSERT(!isFile(staged_.path()));
    refuseChunks(encoding, staged_.target());
    if (encoding.level ||
        (encoding.compressor != Compressor::Default && encoding.compressor != Compressor::None)) {
      throw Error(fmt::format("cannot write {}: a .npy file is never compressed; use .npz, .zarr or .h5",
                              staged_.target().string()));
    }
    staged_.guard([&] { writeArray(staged_.path(), source, encoding, work); });
  }
  void commit(const WorkOptions&) override { staged_.commit(); }

private:
  StagedPath staged_;
};

/// Each array is first written to a file of its own, which lets all cores work on it.
class NpzWriter final : public ContainerWriter {
public:
  NpzWriter(const fs::path& path, WriteMode mode, const WorkOptions& work) : staged_(path), members_(path) {
    members_.guard([&] { createFolder(members_.path()); });
    if (mode == WriteMode::Add) staged_.startFromTarget(work);
  }

  void addGroup(std::string_view, const array::Attributes&) override {}

  void addDataset(std::string_view path, const array::Dataset& source, const Encoding& encoding,
                  const WorkOptions& work) override {
    CREDENCE_ASSERT(!path.empty());
    refuseChunks(encoding, staged_.target());
    const Compressor compressor =
        encoding.compressor == Compressor::Default ? Compressor::None : encoding.compressor;
    if (compressor != Compressor::None && compressor != Compressor::Gzip) {
      throw Error(fmt::format("cannot write {}: .npz is compressed with gzip or not at all",
                              staged_.target().string()));
    }
    inputs_.push_back({array::cleanPath(path).append(ending),
                       members_.path() / std::to_string(inputs_.size()),
                       chooseLevel(compressor, encoding.level)});
    members_.guard([&] { writeArray(inputs_.back().file, source, encoding, work); });
  }

  void commit(const WorkOptions& work) override {
    staged_.guard([&] { packZip(staged_.path(), inputs_, work); });
    staged_.commit();
  }

private:
  StagedPath staged_;
  StagedPath members_;
  std::vector<ZipInput> inputs_;
};

}  // namespace

std::shared_ptr<const array::Container> openNpy(const fs::path& path) {
  return std::make_shared<NpyFile>(path);
}

std::shared_ptr<const array::Container> openNpz(const fs::path& path) {
  return std::make_shared<NpzFile>(path);
}

std::unique_ptr<ContainerWriter> createNpy(const fs::path& path) {
  return std::make_unique<NpyWriter>(path);
}

std::unique_ptr<ContainerWriter> createNpz(const fs::path& path, WriteMode mode, const WorkOptions& work) {
  return std::make_unique<NpzWriter>(path, mode, work);
}

}  // namespace credence::formats::npy
