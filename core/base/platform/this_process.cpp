#include "core/base/platform/this_process.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace credence::platform {
namespace {

sem_t interrupts;

void awaitInterrupt() {
  while (sem_wait(&interrupts) != 0) {
  }
}

}  // namespace

std::int64_t processId() {
  return ::getpid();
}

std::int64_t userId() {
  return ::getuid();
}

std::filesystem::path ownProgram() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

void startOwnSession() {
  ::setsid();
}

std::size_t terminalWidth() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::optional<std::string> readInputLine(const std::stop_token& stop) {
  std::string line;
  while (!stop.stop_requested()) {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (::poll(&input, 1, 50) <= 0) continue;
    char byte = 0;
    if (::read(STDIN_FILENO, &byte, 1) != 1) break;
    if (byte == '\n') return line;
    line += byte;
  }
  return std::nullopt;
}

std::stop_token catchInterrupts(int exitStatus) {
  // A handler may not trigger a token, but it may wake a thread that does.
  sem_init(&interrupts, 0, 0);
  const std::stop_source source;
  std::thread([source, exitStatus] {
    awaitInterrupt();
    source.request_stop();
    const auto first = std::chrono::steady_clock::now();
    while (std::chrono::steady_clock::now() - first < std::chrono::seconds(1)) awaitInterrupt();
    std::_Exit(exitStatus);
  }).detach();

  struct sigaction action {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int) { sem_post(&interrupts); };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A closed pipe or a file size limit then fails one write, which is reported like any other failure.
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);
  // A parent that ignores this passes that on, and the statuses of our own children would be lost.
  action.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &action, nullptr);
  return source.get_token();
}

}  // namespace credence::platform
