#include "app/cli/console.h"

#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>

#include "app/cli/command.h"
#include "core/formats/json/json_text.h"

namespace credence::cli {
namespace {

constexpr std::string_view eraseLine = "\r\x1b[K";

std::mutex statusMutex;
std::string statusLine;
sem_t interrupts;

// A run must outlive whoever was reading its messages, so a failure here is ignored.
void writeError(std::string_view text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

void awaitInterrupt() {
  while (sem_wait(&interrupts) != 0) {
  }
}

}  // namespace

void printResult(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  // Whoever closed the pipe has read enough.
  if (errno == EPIPE) return;
  throw Error("cannot write to standard output: " + std::generic_category().message(errno));
}

std::string jsonList(std::span<const std::string> texts) {
  std::string list;
  for (const std::string& text : texts) list += (list.empty() ? "" : ", ") + formats::jsonString(text);
  return "[" + list + "]";
}

void printMessage(std::string_view line) {
  const std::scoped_lock lock(statusMutex);
  std::string text(statusLine.empty() ? "" : eraseLine);
  writeError(text.append(line).append("\n").append(statusLine));
}

void printWarning(std::string_view line) {
  // A rendered diagnostic already says what it is, after its place.
  const bool isLabelled = line.substr(0, line.find('\n')).find(": warning: ") != std::string_view::npos;
  printMessage(std::string(isLabelled ? "" : "warning: ").append(line));
}

std::size_t terminalWidth() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void showStatus(std::string_view line) {
  const std::scoped_lock lock(statusMutex);
  if (line == statusLine) return;
  statusLine = line;
  writeError(std::string(eraseLine).append(line));
}

std::stop_token catchInterrupts() {
  // A handler may not trigger a token, but it may wake a thread that does.
  sem_init(&interrupts, 0, 0);
  const std::stop_source source;
  std::thread([source] {
    awaitInterrupt();
    source.request_stop();
    const auto first = std::chrono::steady_clock::now();
    while (std::chrono::steady_clock::now() - first < std::chrono::seconds(1)) awaitInterrupt();
    std::_Exit(static_cast<int>(ExitStatus::Interrupted));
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
  return source.get_token();
}

}  // namespace credence::cli
