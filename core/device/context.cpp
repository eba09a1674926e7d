#include "core/device/context.h"

#include <fmt/format.h>

#include <atomic>
#include <mutex>
#include <type_traits>

#include "core/base/text/display.h"
#include "core/base/text/lists.h"
#include "core/base/text/utf8.h"
#include "core/base/text/words.h"
#include "core/device/opencl.h"

namespace credence::device {

struct Context::State {
  Found found;
  cl::Context context;
  std::atomic<std::uint64_t> allocated = 0;

  [[noreturn]] void fail(Failure failure, std::string_view problem) const {
    throw DeviceError(failure, fmt::format("{}, {}, {}", found.info.name, found.info.description, problem));
  }

  template <class Call>
  auto attempt(const Call& call) const {
    try {
      return call();
    } catch (const cl::Error& error) {
      const std::string cause = fmt::format("{} gave error {}", error.what(), error.err());
      if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY)
        fail(Failure::Memory, "has too little free memory: " + cause);
      // Drivers agree on no code for a device that was reset or removed.
      fail(Failure::Lost, "stopped working: " + cause);
    }
  }
};

using ContextPtr = std::shared_ptr<Context::State>;

struct Buffer::State {
  State(ContextPtr context, std::size_t size) : owner(std::move(context)), bytes(size) {
    owner->allocated += bytes;
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { owner->allocated -= bytes; }

  ContextPtr owner;
  std::size_t bytes;
  cl::Buffer buffer;
};

struct Program::State {
  ContextPtr owner;
  cl::Program program;
};

struct Kernel::State {
  ContextPtr owner;
  cl::Kernel kernel;
  std::size_t largestGroup = 0;
  std::mutex arguments;
};

struct Queue::State {
  ContextPtr owner;
  cl::CommandQueue queue;

  template <class Call>
  void attempt(const Call& call) const {
    try {
      owner->attempt(call);
    } catch (const DeviceError&) {
      clFinish(queue());  // The caller is about to free what a started write reads.
      throw;
    }
  }

  void write(const Buffer::State& to, std::span<const std::byte> from, std::size_t offset, bool waits) const {
    CREDENCE_ASSERT(offset + from.size() <= to.bytes);
    if (from.empty()) return;
    attempt([&] { queue.enqueueWriteBuffer(to.buffer, waits, offset, from.size(), from.data()); });
  }
};

std::size_t Buffer::bytes() const {
  return state_ ? state_->bytes : 0;
}

std::size_t Kernel::largestGroup() const {
  return state_->largestGroup;
}

Kernel Program::kernel(const std::string& name) const {
  Kernel made;
  made.state_ = std::make_shared<Kernel::State>();
  Kernel::State& state = *made.state_;
  state.owner = state_->owner;
  state.owner->attempt([&] {
    state.kernel = cl::Kernel(state_->program, name.c_str());
    const Found& found = state.owner->found;
    state.largestGroup = std::min(state.kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(found.device),
                                  found.info.largestGroup);
  });
  return made;
}

void Queue::write(const Buffer& to, std::span<const std::byte> from, std::size_t offset) const {
  state_->write(*to.state_, from, offset, true);
}

void Queue::startWrite(const Buffer& to, std::span<const std::byte> from, std::size_t offset) const {
  state_->write(*to.state_, from, offset, false);
}

void Queue::launch(const Kernel& kernel, std::size_t groups, std::size_t groupSize,
                   const std::vector<Argument>& arguments) const {
  if (groups == 0) return;
  cl::Kernel& launched = kernel.state_->kernel;
  cl_uint position = 0;
  const auto pass = [&]<class Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, Buffer>) {
      launched.setArg(position++, value.state_->buffer);
    } else if constexpr (std::is_same_v<Value, LocalMemory>) {
      launched.setArg(position++, cl::Local(value.bytes));
    } else {
      launched.setArg(position++, value);
    }
  };
  const std::scoped_lock lock(kernel.state_->arguments);
  state_->attempt([&] {
    for (const Argument& argument : arguments) std::visit(pass, argument);
    state_->queue.enqueueNDRangeKernel(launched, cl::NullRange, groups * groupSize, groupSize);
  });
}

void Queue::read(const Buffer& from, std::span<std::byte> to, std::size_t offset) const {
  CREDENCE_ASSERT(offset + to.size() <= from.bytes());
  state_->attempt([&] {
    if (to.empty()) return state_->queue.finish();
    return state_->queue.enqueueReadBuffer(from.state_->buffer, CL_TRUE, offset, to.size(), to.data());
  });
}

Context::Context(std::string_view name) : state_(std::make_shared<State>()) {
  state_->found = findDevice(name);
  if (!info().hasFloat64) state_->fail(Failure::NoFloat64, "has no float64, which Credence computes in");
  state_->context = state_->attempt([&] { return cl::Context(state_->found.device); });
}

const DeviceInfo& Context::info() const {
  return state_->found.info;
}

std::uint64_t Context::freeMemory() const {
  return info().memory - std::min(info().memory, state_->allocated.load());
}

Program Context::build(std::string_view source) const {
  const std::string whole = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#line 1\n" + std::string(source);
  Program made;
  made.state_ = std::make_shared<Program::State>();
  made.state_->owner = state_;
  state_->attempt([&] {
    cl::Program& program = made.state_->program = cl::Program(state_->context, whole);
    try {
      program.build(state_->found.device, "-cl-std=CL1.2 -w");
    } catch (const cl::BuildError& error) {
      if (error.err() != CL_BUILD_PROGRAM_FAILURE && error.err() != CL_COMPILER_NOT_AVAILABLE) throw;
      const std::string log = error.getBuildLog().empty() ? "" : repairUtf8(error.getBuildLog()[0].second);
      std::vector<std::string_view> lines = splitLines(trim(log));
      lines.resize(std::min<std::size_t>(lines.size(), 12));
      const auto indented = [](std::string_view line) { return "\n  " + printable(line, 240); };
      state_->fail(Failure::Compile, "failed to compile a kernel" + join(lines, "", indented));
    }
  });
  return made;
}

Buffer Context::allocate(std::size_t bytes) const {
  Buffer made;
  made.state_ = std::make_shared<Buffer::State>(state_, bytes);
  // Drivers hand out more than they have, and fail later with a code that does not say why.
  if (const std::uint64_t needed = state_->allocated; needed > info().memory) {
    state_->fail(Failure::Memory, fmt::format("has too little memory: this needs at least {}, and it has {}",
                                              formatBytes(needed), formatBytes(info().memory)));
  }
  if (bytes > info().largestBuffer) {
    state_->fail(Failure::Memory,
                 fmt::format("has too little memory: this needs {} in one piece, and it allows {}",
                             formatBytes(bytes), formatBytes(info().largestBuffer)));
  }
  made.state_->buffer = state_->attempt(
      [&] { return cl::Buffer(state_->context, CL_MEM_READ_WRITE, std::max<std::size_t>(bytes, 1)); });
  return made;
}

Buffer Context::upload(std::span<const std::byte> contents) const {
  Buffer made = allocate(contents.size());
  const Queue own = queue();
  own.write(made, contents);
  // A write may return once the driver has a copy, and another queue does not wait for the rest.
  state_->attempt([&] { own.state_->queue.finish(); });
  return made;
}

Queue Context::queue() const {
  Queue made;
  made.state_ = std::make_shared<Queue::State>();
  made.state_->owner = state_;
  made.state_->queue =
      state_->attempt([&] { return cl::CommandQueue(state_->context, state_->found.device); });
  return made;
}

}  // namespace credence::device
