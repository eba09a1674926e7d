// libFuzzer's entry point. CREDENCE_PARSER names the parser, and CREDENCE_SCRATCH a folder that is emptied.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/files.h"
#include "tests/support/parsers.h"

using namespace credence;

namespace {

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment.
  if (value == nullptr) throw std::invalid_argument(std::string(name) + " is not set; use tests/fuzz/run.py");
  return value;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto parser =
      std::ranges::find(testing::parsers(), setting("CREDENCE_PARSER"), &testing::Parser::name);
  static const std::filesystem::path scratch = std::filesystem::path(setting("CREDENCE_SCRATCH")) / "input";
  CREDENCE_ASSERT(parser != testing::parsers().end());
  removePath(scratch);
  createFolder(scratch);
  try {
    parser->read({reinterpret_cast<const char*>(data), size}, scratch);
  } catch (const Error& refusal) {
    CREDENCE_ASSERT(!std::string_view(refusal.what()).empty());
  }
  return 0;
}
