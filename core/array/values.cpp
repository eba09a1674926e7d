#include "core/array/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>

#include "core/base/numbers.h"

namespace credence::array {
namespace {

template <class Value>
Value load(const std::byte* bytes) {
  Value value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class Value>
std::string_view appendShortest(std::string& text, Value value) {
  std::array<char, 32> digits{};
  const auto length =
      static_cast<std::size_t>(std::to_chars(digits.begin(), digits.end(), value).ptr - digits.data());
  text.append(digits.data(), length);
  return std::string_view(text).substr(text.size() - length);
}

template <class Float>
void appendFloat(std::string& text, Float value) {
  if (!std::isfinite(value)) return appendExact(text, value);
  if (appendShortest(text, value).find_first_of(".e") == std::string_view::npos) text += ".0";
}

template <class Float>
void appendComplex(std::string& text, const std::byte* bytes) {
  const auto imaginary = load<Float>(bytes + sizeof(Float));
  appendFloat(text, load<Float>(bytes));
  if (std::isnan(imaginary) || !std::signbit(imaginary)) text += '+';
  appendFloat(text, imaginary);
  text += 'j';
}

}  // namespace

void appendElement(std::string& text, const Array& values, std::size_t position) {
  const std::size_t size = byteSize(values.dtype());
  const std::byte* bytes = &values.bytes()[position * size];
  double widened = 0;
  switch (values.dtype()) {
    case DType::Bool:
      text += *bytes != std::byte{} ? "true" : "false";
      break;
    case DType::Int64:
      appendShortest(text, load<std::int64_t>(bytes));
      break;
    case DType::UInt64:
      appendShortest(text, load<std::uint64_t>(bytes));
      break;
    case DType::Float64:
      appendFloat(text, load<double>(bytes));
      break;
    case DType::Complex64:
      appendComplex<float>(text, bytes);
      break;
    case DType::Complex128:
      appendComplex<double>(text, bytes);
      break;
    default:
      toDoubles(values.dtype(), {bytes, size}, {&widened, 1});
      if (isFloating(values.dtype())) return appendFloat(text, static_cast<float>(widened));
      appendShortest(text, static_cast<std::int64_t>(widened));
  }
}

FlatValues readFlat(const Dataset& source, Range positions) {
  FlatValues values{Array(source.dtype(), {source.isText() ? 0 : positions.count})};
  std::span<std::byte> rest = values.numbers.bytes();
  for (const Region& region : regionsCovering(positions, source.shape())) {
    if (source.isText()) {
      std::ranges::move(source.readStrings(region), std::back_inserter(values.texts));
      continue;
    }
    const std::size_t size = elementCount(shapeOf(region)) * byteSize(source.dtype());
    source.readInto(region, rest.first(size));
    rest = rest.subspan(size);
  }
  return values;
}

std::vector<std::string> readCells(const Dataset& source, Range rows, Range columns) {
  std::vector<std::string> cells;
  for (Region& region : regionsCovering(rows, rowShape(source.shape()))) {
    if (source.shape().size() > 1) region.push_back(columns);
    if (source.isText()) {
      std::ranges::move(source.readStrings(region), std::back_inserter(cells));
      continue;
    }
    const Array values = source.read(region);
    for (std::size_t i = 0; i < values.size(); ++i) appendElement(cells.emplace_back(), values, i);
  }
  return cells;
}

Shape rowShape(const Shape& shape) {
  return {shape.begin(), shape.end() - (shape.size() > 1 ? 1 : 0)};
}

std::size_t columnCount(const Shape& shape) {
  return shape.size() > 1 ? shape.back() : 1;
}

std::string describeShape(const Shape& shape) {
  std::string text;
  for (const std::size_t size : shape) text += (text.empty() ? "" : " x ") + std::to_string(size);
  return shape.empty() ? "scalar" : text;
}

std::string_view typeName(const DatasetInfo& info) {
  return info.isText ? "str" : name(info.dtype);
}

}  // namespace credence::array
