#include "core/infer/archive.h"

#include <bit>
#include <cstring>

#include "core/base/error.h"

namespace credence::infer {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "checkpoints hold little-endian 64-bit words");

void Archive::transferBytes(std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  if (output_ != nullptr) {
    output_->append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return;
  }
  requireUnread(bytes.size());
  std::memcpy(bytes.data(), unread_.data(), bytes.size());
  unread_.remove_prefix(bytes.size());
}

void Archive::transferText(std::string& text) {
  std::size_t size = text.size();
  transfer(size);
  if (output_ == nullptr) requireUnread(size);
  text.resize(size);
  transferBytes(std::as_writable_bytes(std::span(text)));
}

void Archive::requireUnread(std::size_t size) const {
  if (unread_.size() < size) throw Error("the saved state is too short for this model");
}

}  // namespace credence::infer
