#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/device/devices.h"

// Work on an OpenCL device. Each class is a handle: copies share one object, which keeps its context alive.
// Whatever the driver refuses is a DeviceError.
namespace credence::device {

class Buffer {
public:
  Buffer() = default;
  [[nodiscard]] std::size_t bytes() const;

private:
  friend class Context;
  friend class Queue;
  struct State;
  std::shared_ptr<State> state_;
};

/// For a `local` pointer.
struct LocalMemory {
  std::size_t bytes;
};

/// For a `global` pointer, `local` pointer, `int`, `uint`, `ulong` and `double`.
using Argument = std::variant<Buffer, LocalMemory, std::int32_t, std::uint32_t, std::uint64_t, double>;

/// Any thread may launch it.
class Kernel {
public:
  Kernel() = default;
  /// The most work items that a group of this kernel may have.
  [[nodiscard]] std::size_t largestGroup() const;

private:
  friend class Program;
  friend class Queue;
  struct State;
  std::shared_ptr<State> state_;
};

class Program {
public:
  Program() = default;
  [[nodiscard]] Kernel kernel(const std::string& name) const;

private:
  friend class Context;
  struct State;
  std::shared_ptr<State> state_;
};

/// Runs its commands in order. Threads may share one, or have one each.
class Queue {
public:
  Queue() = default;

  /// Returns when `from` may be changed. Offsets are in bytes.
  void write(const Buffer& to, std::span<const std::byte> from, std::size_t offset = 0) const;
  /// Returns at once. `from` must stay as it is until a later call on this queue has waited or thrown.
  void startWrite(const Buffer& to, std::span<const std::byte> from, std::size_t offset = 0) const;
  /// Returns at once. The work is `groups` groups of `groupSize` items, in one dimension.
  void launch(const Kernel& kernel, std::size_t groups, std::size_t groupSize,
              const std::vector<Argument>& arguments) const;
  /// Waits for this and all earlier commands.
  void read(const Buffer& from, std::span<std::byte> to, std::size_t offset = 0) const;

private:
  friend class Context;
  struct State;
  std::shared_ptr<State> state_;
};

/// Safe to use from several threads.
class Context {
public:
  /// Opens "opencl:N", which must have float64.
  explicit Context(std::string_view name);

  [[nodiscard]] const DeviceInfo& info() const;
  /// The device's memory, less this context's buffers.
  [[nodiscard]] std::uint64_t freeMemory() const;

  /// Compiles OpenCL C 1.2 with float64. A failure's message holds the start of the compiler's log.
  [[nodiscard]] Program build(std::string_view source) const;
  /// Its contents are undefined. It may have no bytes.
  [[nodiscard]] Buffer allocate(std::size_t bytes) const;
  [[nodiscard]] Buffer upload(std::span<const std::byte> contents) const;
  [[nodiscard]] Queue queue() const;

  struct State;

private:
  std::shared_ptr<State> state_;
};

}  // namespace credence::device
