#pragma once

#include <QString>
#include <filesystem>
#include <string>

namespace credence::testing {

/// Debian's, since another python3 may come first on PATH and would lack Debian's packages.
QString python();

/// Runs `script` in Debian's Python with `path` as its variable of that name.
/// Returns nothing if it succeeds, and otherwise what it printed.
std::string pythonFailure(const std::string& script, const std::filesystem::path& path);

}  // namespace credence::testing

#define VERIFY_PYTHON(script, path)                                             \
  do {                                                                          \
    const std::string failure = credence::testing::pythonFailure(script, path); \
    QVERIFY2(failure.empty(), failure.c_str());                                 \
  } while (false)
