#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace credence::array {

/// NumPy's plain element types.
enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

inline constexpr std::array allDTypes{DType::Bool,      DType::Int8,      DType::Int16,   DType::Int32,
                                      DType::Int64,     DType::UInt8,     DType::UInt16,  DType::UInt32,
                                      DType::UInt64,    DType::Float16,   DType::Float32, DType::Float64,
                                      DType::Complex64, DType::Complex128};

std::size_t byteSize(DType type);
bool isFloating(DType type);
bool isComplex(DType type);
/// As NumPy spells it: "float64".
std::string_view name(DType type);
/// Empty for an unknown name and for a complex type.
std::optional<DType> realTypeNamed(std::string_view text);

/// Converts elements in this machine's byte order. `bytes` holds exactly `out.size()` of them. Throws
/// Error for a complex type.
void toDoubles(DType type, std::span<const std::byte> bytes, std::span<double> out);

}  // namespace credence::array
