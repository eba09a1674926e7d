// Writes the manual page of credence-cli from the commands' own declarations, during the build.

#include <iostream>

#include "app/cli/command.h"
#include "core/base/files.h"
#include "core/base/version.h"

namespace credence::cli {
namespace {

constexpr std::string_view head = R"(.SH NAME
credence\-cli \- sample Stan programs, and diagnose and convert traces
.SH SYNOPSIS
.B credence\-cli
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
Samples Stan programs with no compiler, judges any sampler's traces, runs sweeps, profiles models and converts arrays.
Results go to standard output, and warnings, errors and progress to standard error.
.PP
Every command takes
.BR \-\-help ,
and
.B \-\-json
to print one JSON object in place of text.
.SH COMMANDS
)";

constexpr std::string_view foot = R"(.SH EXIT STATUS
.TP
.B 0
Success, with or without warnings.
.TP
.B 1
Bad input, or the work failed.
.TP
.B 2
Wrong usage.
.TP
.B 130
Stopped by a signal or by
.BR "credence\-cli stop" .
.SH SEE ALSO
.BR credence (1),
and the manual in
.I share/doc/credence
under the installation's prefix.
)";

/// As one line that roff sets as it stands.
std::string escape(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    if (c == '\\') {
      escaped += "\\e";
    } else if (c == '-') {
      escaped += "\\-";
    } else if (c == '\'') {
      escaped += "\\(aq";
    } else {
      escaped += c == '\n' ? ' ' : c;
    }
  }
  return escaped;
}

std::string describe(Command& command) {
  Options options;
  command.declare(options);
  std::string usage(command.name());
  std::string entries;
  for (const Option& option : options.all()) {
    const bool isPositional = !option.name.starts_with('-');
    const std::string value = isPositional || option.valueName.empty() ? "" : " " + option.valueName;
    if (isPositional || option.required)
      usage += " " + option.name.substr(option.name.rfind(',') + 1) + value + (option.repeats ? "..." : "");
    entries +=
        ".TP\n\\fB" + escape(option.name) + "\\fI" + escape(value) + "\\fR\n" + escape(option.help) + "\n";
  }
  return ".SS " + escape(usage) + "\n" + escape(command.help()) + ".\n" + entries;
}

std::string manualPage() {
  std::string page = R"(.TH CREDENCE\-CLI 1 "" "Credence )" + std::string(version()) + "\"\n";
  page += head;
  for (const auto& command : makeCommands()) page += describe(*command);
  return page.append(foot);
}

}  // namespace
}  // namespace credence::cli

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw credence::Error("usage: credence-write-manual OUTPUT");
    credence::replaceFile(argv[1], credence::cli::manualPage());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
