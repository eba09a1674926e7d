#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/device/devices.h"

namespace credence::cli {
namespace {

class Devices final : public Command {
public:
  Devices() : Command("devices", "List the OpenCL devices that --device can choose") {}

  void declare(Options& /*options*/) override {}

  ExitStatus run(const Context& context) override {
    const device::Listing listing = device::listDevices();
    Json devices = Json::array();
    std::string text = fmt::format("{:10}This processor, which auto chooses\n", device::cpu);
    for (const device::DeviceInfo& info : listing.devices) {
      devices.push_back({{"name", info.name},
                         {"description", info.description},
                         {"gpu", info.isGpu},
                         {"float64", info.hasFloat64},
                         {"memory_bytes", info.memory}});
      text += fmt::format("{:10}{}, {}{}\n", info.name, info.description, device::formatBytes(info.memory),
                          info.hasFloat64 ? "" : "; it has no float64, so it cannot be used");
    }
    if (!listing.note.empty()) text += '\n' + listing.note + '\n';
    printResult(context.json ? jsonLine({{"devices", devices}, {"note", listing.note}}) : text);
    return ExitStatus::Success;
  }
};

}  // namespace

std::unique_ptr<Command> makeDevices() {
  return std::make_unique<Devices>();
}

}  // namespace credence::cli
