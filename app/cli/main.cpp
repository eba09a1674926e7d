#include <algorithm>
#include <array>
#include <new>
#include <nlohmann/json.hpp>
#include <string>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/parser.h"
#include "core/base/platform/this_process.h"
#include "core/base/text/display.h"
#include "core/lang/diagnostic.h"
#include "core/run/chains/initial_point.h"
#include "core/run/sample.h"

namespace credence::cli {
namespace {

ExitStatus fail(const Context& context, ExitStatus status, std::string_view label, std::string_view message,
                Json document = Json::object()) {
  showStatus("");
  printMessage(std::string(label).append(message));
  try {
    document["error"] = message;
    if (context.json) printJson(document);
  } catch (const Error& error) {
    printMessage(error.what());
  }
  return status;
}

Json placeOf(const lang::ProgramError& error) {
  return {{"file", error.file()},
          {"line", error.position().line},
          {"column", error.position().column},
          {"message", error.diagnostic().message}};
}

ExitStatus failOnDevice(const Context& context, const device::DeviceError& error, std::string_view advice,
                        Json document = Json::object()) {
  constexpr std::array kinds{"missing", "no_float64", "memory", "compile", "lost"};
  document["device_failure"] = kinds.at(static_cast<std::size_t>(error.failure));
  fail(context, ExitStatus::Failure, "error: ", error.what(), std::move(document));
  printMessage(advice);
  return ExitStatus::Failure;
}

ExitStatus runCommandLine(int count, const char* const* arguments) {
  Context context{.stop = platform::catchInterrupts(static_cast<int>(ExitStatus::Interrupted))};
  try {
    const auto commands = makeCommands();
    Command* command = parseArguments(count, arguments, commands, context);
    return command != nullptr ? command->run(context) : ExitStatus::Success;
  } catch (const UsageError& error) {
    // Parsing may have failed before it came to the flag.
    context.json = std::find(arguments, arguments + count, std::string_view("--json")) != arguments + count;
    return fail(context, ExitStatus::Usage, "error: ", error.what());
  } catch (const Cancelled& error) {
    return fail(context, ExitStatus::Interrupted, "", error.what());
  } catch (const lang::ProgramError& error) {
    return fail(context, ExitStatus::Failure, "", error.what(), placeOf(error));
  } catch (const run::NoStart& error) {
    return fail(context, ExitStatus::Failure, "error: ", error.what(),
                error.cause ? placeOf(*error.cause) : Json::object());
  } catch (const run::DeviceFailedInRun& error) {
    return failOnDevice(context, error,
                        "The draws so far are kept. To go on with the CPU: credence-cli resume " +
                            shellWord(error.folder.string()) + " --device cpu",
                        {{"output", error.folder.string()}});
  } catch (const device::DeviceError& error) {
    return failOnDevice(context, error, "Nothing was changed. To use the CPU, give --device cpu.");
  } catch (const std::bad_alloc&) {
    return fail(context, ExitStatus::Failure, "error: ", "there is not enough memory");
  } catch (const std::exception& error) {
    return fail(context, ExitStatus::Failure, "error: ", error.what());
  }
}

}  // namespace
}  // namespace credence::cli

int main(int argc, char** argv) {
  return static_cast<int>(credence::cli::runCommandLine(argc, argv));
}
