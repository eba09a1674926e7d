#include "core/array/dataset.h"

#include <fmt/core.h>

#include <utility>

#include "core/array/box.h"
#include "core/base/error.h"
#include "core/base/files.h"

namespace credence::array {
namespace {

class MemoryNumbers final : public Dataset {
public:
  MemoryNumbers(Array values, DatasetInfo info) : Dataset(std::move(info)), values_(std::move(values)) {}

private:
  void fetch(const Region& region, std::span<std::byte> out) const override {
    const std::size_t size = byteSize(dtype());
    const Strides strides = stridesOf(shape(), size);
    const Shape box = shapeOf(region);
    copyBox(box, size, &values_.bytes()[offsetOf(cornerOf(region), strides)], strides, out.data(),
            stridesOf(box, size));
  }

  Array values_;
};

class MemoryTexts final : public Dataset {
public:
  MemoryTexts(std::vector<std::string> texts, DatasetInfo info)
      : Dataset(std::move(info)), texts_(std::move(texts)) {}

private:
  void fetchStrings(const Region& region, std::span<std::string> out) const override {
    const Strides strides = stridesOf(shape(), 1);
    const Shape box = shapeOf(region);
    const std::size_t corner = offsetOf(cornerOf(region), strides);
    forEachElement(box, strides, stridesOf(box, 1),
                   [&](std::size_t from, std::size_t to) { out[to] = texts_[corner + from]; });
  }

  std::vector<std::string> texts_;
};

void checkLoadable(const DatasetInfo& info, std::size_t itemSize) {
  if (elementCount(info.shape) <= maxWholeFileBytes / itemSize) return;
  throw Error(fmt::format("{}: its {} elements are too many to load at once; the limit is {} GiB",
                          info.origin, elementCount(info.shape), maxWholeFileBytes >> 30U));
}

}  // namespace

Dataset::Dataset(DatasetInfo info) : info_(std::move(info)) {
  try {
    elementCount(info_.shape);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", info_.origin, error.what()));
  }
}

void Dataset::checkRead(const Region& region, bool asText) const {
  if (asText != isText()) {
    throw Error(fmt::format("{}: the array holds {}", info_.origin,
                            isText() ? "text, not numbers" : "numbers, not text"));
  }
  CREDENCE_ASSERT(region.size() == shape().size());
  for (std::size_t axis = 0; axis < region.size(); ++axis)
    CREDENCE_ASSERT(region[axis].end() <= shape()[axis]);
}

Array Dataset::read(const Region& region) const {
  Array box(dtype(), shapeOf(region));
  readInto(region, box.bytes());
  return box;
}

void Dataset::readInto(const Region& region, std::span<std::byte> out) const {
  checkRead(region, false);
  CREDENCE_ASSERT(out.size() == elementCount(shapeOf(region)) * byteSize(dtype()));
  if (!out.empty()) fetch(region, out);
}

Array Dataset::readAll() const {
  checkLoadable(info_, byteSize(dtype()));
  return read(wholeRegion(shape()));
}

std::vector<std::string> Dataset::readStrings(const Region& region) const {
  checkRead(region, true);
  std::vector<std::string> texts(elementCount(shapeOf(region)));
  if (!texts.empty()) fetchStrings(region, texts);
  return texts;
}

std::vector<std::string> Dataset::readStrings() const {
  checkLoadable(info_, sizeof(std::string));
  return readStrings(wholeRegion(shape()));
}

void Dataset::fetch(const Region&, std::span<std::byte>) const {
  CREDENCE_ASSERT(!"a dataset of numbers overrides fetch");
}

void Dataset::fetchStrings(const Region&, std::span<std::string>) const {
  CREDENCE_ASSERT(!"a dataset of text overrides fetchStrings");
}

DatasetPtr inMemory(Array values, DatasetInfo info) {
  info.dtype = values.dtype();
  info.isText = false;
  info.shape = values.shape();
  return std::make_shared<MemoryNumbers>(std::move(values), std::move(info));
}

DatasetPtr inMemory(std::vector<std::string> texts, Shape shape, DatasetInfo info) {
  CREDENCE_ASSERT(texts.size() == elementCount(shape));
  info.isText = true;
  info.shape = std::move(shape);
  return std::make_shared<MemoryTexts>(std::move(texts), std::move(info));
}

}  // namespace credence::array
