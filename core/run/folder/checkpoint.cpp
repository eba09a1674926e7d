#include "core/run/folder/checkpoint.h"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/infer/archive.h"
#include "core/run/folder/run_info.h"

namespace credence::run {
namespace {

struct Header {
  std::array<char, 8> magic{'C', 'R', 'E', 'D', 'C', 'K', 'P', 'T'};
  std::uint32_t version = infer::Archive::latestVersion;
  std::uint32_t chain = 0;
  std::uint32_t fingerprint = 0;
  std::uint32_t checksum = 0;
};

std::uint32_t checksumOf(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::uint32_t fingerprintOf(std::string_view program, std::string_view data, Settings settings) {
  settings.device = device::cpu;
  const infer::SamplerOptions& sampler = settings.sampler;
  std::string target = settings.priorOnly ? fmt::format(" prior {}", fmt::join(settings.observed, " ")) : "";
  if (!settings.isNuts()) target += fmt::format(" {}", fmt::join(toArguments(settings), " "));
  if (settings.isNuts() && sampler.reparameterise) target += " reparameterised";
  return checksumOf(fmt::format("{} {} {} {} {} {} {} {} {}{}", checksumOf(program), checksumOf(data),
                                settings.seed, settings.thin, settings.keepWarmup, sampler.warmup,
                                static_cast<int>(sampler.adaptation), sampler.targetAcceptance,
                                sampler.maxDepth, target));
}

}  // namespace

Checkpoints::Checkpoints(const std::filesystem::path& runFolder, std::string_view program,
                         std::string_view data, const Settings& settings)
    : folder_(runFolder / files::checkpoint), fingerprint_(fingerprintOf(program, data, settings)) {}

std::filesystem::path Checkpoints::fileOf(std::size_t chain) const {
  return folder_ / fmt::format("chain-{}.bin", chain + 1);
}

void Checkpoints::write(std::size_t chain, std::string_view state, Durability durability) const {
  const Header header{
      .chain = static_cast<std::uint32_t>(chain), .fingerprint = fingerprint_, .checksum = checksumOf(state)};
  std::string bytes(sizeof header, '\0');
  std::memcpy(bytes.data(), &header, sizeof header);
  createFolder(folder_);
  replaceFile(fileOf(chain), bytes.append(state), durability);
}

std::optional<Checkpoints::State> Checkpoints::read(std::size_t chain) const {
  const std::filesystem::path file = fileOf(chain);
  if (!isFile(file)) return std::nullopt;
  const auto damaged = [&] {
    return Error(fmt::format("{} is damaged. Remove it, and resuming draws chain {} again from its start",
                             file.string(), chain + 1));
  };
  std::string bytes = readBytes(file);
  const Header expected;
  Header header;
  if (bytes.size() < sizeof header) throw damaged();
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.erase(0, sizeof header);
  if (header.magic != expected.magic) throw damaged();
  if (header.version > expected.version) {
    throw Error(newerFormat(file.string(), header.version, expected.version));
  }
  if (header.chain != chain || header.checksum != checksumOf(bytes)) throw damaged();
  if (header.fingerprint != fingerprint_) {
    throw Error(
        fmt::format("cannot resume {}: its program, data or settings have been edited since it ran. Undo "
                    "that, or start a new run",
                    folder_.parent_path().string()));
  }
  return State{std::move(bytes), header.version};
}

}  // namespace credence::run
