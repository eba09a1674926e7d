#include "core/array/dtype.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/error.h"

namespace credence::array {
namespace {

template <class Stored>
double widen(Stored value) {
  return static_cast<double>(value);
}

double widenBool(std::uint8_t value) {
  return value != 0 ? 1 : 0;
}

/// IEEE 754 binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
double widenHalf(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1F;
  const int fraction = bits & 0x3FF;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
  if (exponent == 0x1F) {
    magnitude =
        fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

void refuseComplex(const std::byte*, std::span<double>) {
  throw Error("the values are complex, and real numbers are needed here");
}

struct Traits {
  std::string_view name;
  std::size_t size;
  void (*convert)(const std::byte* bytes, std::span<double> out);
};

template <class Stored, double (*Widen)(Stored) = widen<Stored>>
constexpr Traits describe(std::string_view name) {
  return {name, sizeof(Stored), [](const std::byte* bytes, std::span<double> out) {
            for (std::size_t i = 0; i < out.size(); ++i) {
              Stored value{};
              std::memcpy(&value, bytes + i * sizeof value, sizeof value);
              out[i] = Widen(value);
            }
          }};
}

const Traits& traits(DType type) {
  static constexpr std::array<Traits, allDTypes.size()> table{
      describe<std::uint8_t, widenBool>("bool"),
      describe<std::int8_t>("int8"),
      describe<std::int16_t>("int16"),
      describe<std::int32_t>("int32"),
      describe<std::int64_t>("int64"),
      describe<std::uint8_t>("uint8"),
      describe<std::uint16_t>("uint16"),
      describe<std::uint32_t>("uint32"),
      describe<std::uint64_t>("uint64"),
      describe<std::uint16_t, widenHalf>("float16"),
      describe<float>("float32"),
      describe<double>("float64"),
      Traits{"complex64", 2 * sizeof(float), refuseComplex},
      Traits{"complex128", 2 * sizeof(double), refuseComplex},
  };
  return table.at(static_cast<std::size_t>(type));
}

}  // namespace

std::size_t byteSize(DType type) {
  return traits(type).size;
}

bool isFloating(DType type) {
  return type == DType::Float16 || type == DType::Float32 || type == DType::Float64;
}

bool isComplex(DType type) {
  return type == DType::Complex64 || type == DType::Complex128;
}

std::string_view name(DType type) {
  return traits(type).name;
}

std::optional<DType> realTypeNamed(std::string_view text) {
  for (const DType type : allDTypes) {
    if (name(type) == text && !isComplex(type)) return type;
  }
  return std::nullopt;
}

void toDoubles(DType type, std::span<const std::byte> bytes, std::span<double> out) {
  CREDENCE_ASSERT(bytes.size() == out.size() * byteSize(type));
  traits(type).convert(bytes.data(), out);
}

}  // namespace credence::array
