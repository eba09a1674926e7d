#pragma once

#include <memory>
#include <span>

#include "app/cli/command.h"

namespace credence::cli {

/// Fills in the options of the command that the arguments name, and returns it; null once help or the version
/// has been printed. Throws UsageError.
Command* parseArguments(int count, const char* const* arguments,
                        std::span<const std::unique_ptr<Command>> commands, Context& context);

}  // namespace credence::cli
