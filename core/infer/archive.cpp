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
  if (unread_.size() < bytes.size()) throw Error("the saved state is too short for this model");
  std::memcpy(bytes.data(), unread_.data(), bytes.size());
  unread_.remove_prefix(bytes.size());
}

}  // namespace credence::infer
