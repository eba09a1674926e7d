#include "core/base/platform/process_tree.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <set>
#include <sstream>
#include <thread>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/numbers.h"

namespace credence::platform {
namespace {

/// A process stuck in a device or a file server cannot be killed, and must not hold up the sweep.
constexpr milliseconds longestKill{5000};

struct Relatives {
  pid_t parent = 0;
  pid_t session = 0;
};

/// Empty if the process has gone or is someone else's.
std::string readAbout(pid_t id, std::string_view file) {
  try {
    return readBytes(fmt::format("/proc/{}/{}", id, file));
  } catch (const Error&) {
    return {};
  }
}

std::map<pid_t, Relatives> livingProcesses() {
  std::map<pid_t, Relatives> processes;
  for (const std::filesystem::path& entry : listFolder("/proc")) {
    const auto id = static_cast<pid_t>(parseInteger(entry.filename().string()).value_or(0));
    if (id <= 0 || id == ::getpid()) continue;
    // The name in brackets may hold anything.
    const std::string status = readAbout(id, "stat");
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    char state = 0;
    pid_t group = 0;
    Relatives relatives;
    if (fields >> state >> relatives.parent >> group >> relatives.session && state != 'Z') {
      processes[id] = relatives;
    }
  }
  return processes;
}

void addDescendants(const std::map<pid_t, Relatives>& processes, std::set<pid_t>& family) {
  for (std::size_t before = 0; before != family.size();) {
    before = family.size();
    for (const auto& [id, relatives] : processes) {
      if (family.contains(relatives.parent)) family.insert(id);
    }
  }
}

void signalDescendants(int signal) {
  std::set<pid_t> family{::getpid()};
  addDescendants(livingProcesses(), family);
  family.erase(::getpid());
  for (const pid_t id : family) ::kill(id, signal);
}

/// Collects those that have ended.
bool hasChildren() {
  pid_t ended = 0;
  do {
    ended = ::waitpid(-1, nullptr, WNOHANG);
  } while (ended > 0);
  return ended == 0;
}

/// A process that has cleared its environment still shares a session with the rest of its trial.
std::set<pid_t> markedFamily(const std::string& entryStart) {
  const std::map<pid_t, Relatives> processes = livingProcesses();
  std::set<pid_t> sessions;
  for (const auto& [id, relatives] : processes) {
    if (('\0' + readAbout(id, "environ")).find(entryStart) != std::string::npos)
      sessions.insert(relatives.session);
  }
  // Whoever is resuming is no trial, whatever it inherited. Session 0 stands for any outside our container.
  sessions.erase(::getsid(0));
  sessions.erase(0);
  std::set<pid_t> family;
  for (const auto& [id, relatives] : processes) {
    if (sessions.contains(relatives.session)) family.insert(id);
  }
  addDescendants(processes, family);
  return family;
}

}  // namespace

void adoptOrphans() {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void endDescendants(milliseconds grace, const std::function<void()>& wait) {
  if (!hasChildren()) return;
  signalDescendants(SIGTERM);
  for (const Clock::time_point killAt = Clock::now() + grace;
       hasChildren() && Clock::now() < killAt + longestKill; wait()) {
    if (Clock::now() >= killAt) signalDescendants(SIGKILL);
  }
}

void killMarked(std::string_view mark) {
  const std::string entryStart = '\0' + std::string(mark);
  for (const Clock::time_point deadline = Clock::now() + longestKill; Clock::now() < deadline;) {
    const std::set<pid_t> family = markedFamily(entryStart);
    if (family.empty()) return;
    for (const pid_t id : family) ::kill(id, SIGKILL);
    std::this_thread::sleep_for(milliseconds(5));
  }
}

}  // namespace credence::platform
