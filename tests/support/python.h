#pragma once

#include <filesystem>
#include <string>

namespace credence::testing {

/// Runs `script` in Debian's Python with `path` as its variable of that name.
/// Returns nothing if it succeeds, and otherwise what it printed.
std::string pythonFailure(const std::string& script, const std::filesystem::path& path);

}  // namespace credence::testing

#define VERIFY_PYTHON(script, path)                                             \
  do {                                                                          \
    const std::string failure = credence::testing::pythonFailure(script, path); \
    QVERIFY2(failure.empty(), failure.c_str());                                 \
  } while (false)
