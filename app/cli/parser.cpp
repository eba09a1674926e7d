#include "app/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "app/cli/console.h"
#include "core/base/text/display.h"
#include "core/base/version.h"
#include "core/lang/suggest.h"

namespace credence::cli {
namespace {

void addOption(CLI::App& app, const Option& option) {
  if (option.valueName.empty()) {
    app.add_flag_callback(
        option.name, [take = option.take] { take(""); }, option.help);
    return;
  }
  const auto takeAll = [option](const CLI::results_t& values) {
    const std::string name = option.name.substr(option.name.rfind(',') + 1);
    if (!option.repeats && values.size() > 1) throw UsageError(name + " may be given only once");
    try {
      for (const std::string& value : values) option.take(value);
    } catch (const UsageError& error) {
      throw UsageError(name + ": " + error.what());
    }
    return true;
  };
  CLI::Option* added = app.add_option(option.name, CLI::callback_t(takeAll), option.help);
  added->type_name(option.valueName)->required(option.required)->take_all();
  if (option.takesMany || (option.repeats && !option.name.starts_with('-')))
    added->expected(1, -1)->allow_extra_args();
}

/// A name of two words, such as `sweep run`, puts the command in a group that lists its members.
CLI::App* addCommand(CLI::App& app, const Command& command) {
  const std::string name(command.name());
  const std::size_t space = name.find(' ');
  if (space == std::string::npos) return app.add_subcommand(name, std::string(command.help()));
  const std::string first = name.substr(0, space);
  const std::string second = name.substr(space + 1);
  const auto groups = app.get_subcommands([&first](CLI::App* known) { return known->get_name() == first; });
  CLI::App* group = groups.empty() ? app.add_subcommand(first)->require_subcommand(1) : groups.front();
  group->description(groups.empty() ? "One of: " + second : group->get_description() + ", " + second);
  return group->add_subcommand(second, std::string(command.help()))->require_subcommand(0, 1);
}

/// Says what the first word that the parser did not know may be a slip for: a command or an option.
std::string describeSlip(CLI::App& app) {
  CLI::App* level = &app;
  while (!level->get_subcommands().empty()) level = level->get_subcommands().front();
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return {};
  std::vector<std::string> names;
  for (const CLI::App* command : level->get_subcommands({})) names.push_back(command->get_name());
  for (const CLI::Option* option : level->get_options()) names.push_back(option->get_name());
  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  const std::string guess = lang::suggest(word, std::vector<std::string_view>(names.begin(), names.end()));
  if (guess.empty()) return {};
  return "there is no " + std::string(word.starts_with('-') ? "option '" : "command '") + printable(word) +
         "'" + guess;
}

}  // namespace

Command* parseArguments(int count, const char* const* arguments,
                        std::span<const std::unique_ptr<Command>> commands, Context& context) {
  CLI::App app("Credence: Bayesian sampling of Stan programs, with no compiler.", "credence-cli");
  app.set_version_flag("--version", "credence-cli " + std::string(version()), "Print the version and exit");
  app.require_subcommand(0, 1);
  Command* chosen = nullptr;
  const std::span given(arguments, static_cast<std::size_t>(count));
  for (const auto& command : commands) {
    CLI::App* subcommand = addCommand(app, *command);
    // Declaring every command's options would take longer than finding a small model's mode.
    if (std::ranges::count(given, subcommand->get_name()) == 0) continue;
    Options options;
    command->declare(options);
    options.flag("--json", context.json, "Print one JSON object in place of text");
    subcommand->preparse_callback([&chosen, &command](std::size_t) { chosen = command.get(); });
    for (const Option& option : options.all()) addOption(*subcommand, option);
  }
  const auto hint = [&app] {
    std::string words = "\nSee: credence-cli ";
    for (const CLI::App* level = &app; !level->get_subcommands().empty();) {
      level = level->get_subcommands().front();
      words += level->get_name() + " ";
    }
    return words + "--help";
  };
  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForVersion& request) {
    printResult(std::string(request.what()) + "\n");
    return nullptr;
  } catch (const CLI::Success&) {
    printResult(app.help());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::string slip = describeSlip(app);
    throw UsageError((slip.empty() ? printable(error.what(), 300) : slip) + hint());
  } catch (const UsageError& error) {
    throw UsageError(error.what() + hint());
  }
  if (chosen == nullptr) throw UsageError("no command was given" + hint());
  return chosen;
}

}  // namespace credence::cli
