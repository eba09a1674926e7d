#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

// This process: who it is, its terminal and its signals.
namespace credence::platform {

std::int64_t processId();
std::int64_t userId();
std::filesystem::path ownProgram();

/// Leaves the terminal, so that closing it does not end this process. Safe between fork and exec.
void startOwnSession();

/// The width of the terminal on standard error; 0 if that is no terminal.
std::size_t terminalWidth();

/// A line of standard input. Empty at its end, and after a stop.
std::optional<std::string> readInputLine(const std::stop_token& stop);

/// Makes SIGINT and SIGTERM trigger the token. Another one, a second or more later, ends the process at once
/// with `exitStatus`.
std::stop_token catchInterrupts(int exitStatus);

}  // namespace credence::platform
