#pragma once

#include <cstddef>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

// The process's streams and signals. Any thread may print.
namespace credence::cli {

/// Writes to standard output as it is. Throws Error if that fails.
void printResult(std::string_view text);

/// Texts as a JSON list.
std::string jsonList(std::span<const std::string> texts);

/// Writes a line to standard error, above the status line if there is one.
void printMessage(std::string_view line);

/// The same, after `warning: `.
void printWarning(std::string_view line);

/// The width of the terminal on standard error; 0 if that is no terminal.
std::size_t terminalWidth();

/// Draws a line in place of the last one; empty text removes it. Only for a terminal.
void showStatus(std::string_view line);

/// Makes SIGINT and SIGTERM trigger the token. Another one, a second or more later, ends the process at once.
std::stop_token catchInterrupts();

}  // namespace credence::cli
