#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/infer/vector.h"

namespace credence::infer {

/// Carries state to or from bytes, bit for bit. A class lists its state once, in a `transfer` function that
/// serves both directions. A Vector's size is not stored: the one that is read into must have it already.
class Archive {
public:
  /// Of what the classes list. Any change to that needs a new one.
  static constexpr std::uint32_t latestVersion = 5;

  static Archive appendingTo(std::string& bytes) { return {&bytes, {}, latestVersion}; }
  static Archive reading(std::string_view bytes, std::uint32_t version = latestVersion) {
    return {nullptr, bytes, version};
  }

  /// Throws Error if the bytes run out.
  template <class... Fields>
  void operator()(Fields&... fields) {
    (transfer(fields), ...);
  }

  void transferAll(std::span<double> values) { transferBytes(std::as_writable_bytes(values)); }

  [[nodiscard]] bool atEnd() const { return unread_.empty(); }
  [[nodiscard]] std::uint32_t version() const { return version_; }

private:
  Archive(std::string* output, std::string_view unread, std::uint32_t version)
      : output_(output), unread_(unread), version_(version) {}

  template <class Field>
  void transfer(Field& field) {
    if constexpr (std::is_same_v<Field, Vector>) {
      transferAll(field.values());
    } else if constexpr (std::is_same_v<Field, std::string>) {
      transferText(field);
    } else if constexpr (requires { field.transfer(*this); }) {
      field.transfer(*this);
    } else {
      static_assert(std::is_arithmetic_v<Field> || std::has_unique_object_representations_v<Field>);
      transferBytes(std::as_writable_bytes(std::span(&field, 1)));
    }
  }

  template <class Element>
  void transfer(std::vector<Element>& list) {
    static_assert(std::is_trivially_copyable_v<Element>);
    std::size_t size = list.size();
    transfer(size);
    if (output_ == nullptr) requireUnread(size);
    list.resize(size);
    transferBytes(std::as_writable_bytes(std::span(list)));
  }

  void transferBytes(std::span<std::byte> bytes);
  void transferText(std::string& text);
  void requireUnread(std::size_t size) const;

  std::string* output_;
  std::string_view unread_;
  std::uint32_t version_;
};

}  // namespace credence::infer
