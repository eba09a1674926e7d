#pragma once

#include <exception>
#include <set>
#include <string>
#include <vector>

#include "core/lang/diagnostic.h"

namespace credence::lang {

/// Ends the analysis once its errors are reported.
struct AnalysisAbandoned : std::exception {};

/// Collects the diagnostics of one analysis.
class Reporter {
public:
  /// Throws AnalysisAbandoned at the limit on errors.
  void error(Span span, std::string message);
  void warning(Span span, std::string message);
  /// Warns of something that Stan has removed, at its first use only.
  void oldSyntax(Span span, const std::string& what, const std::string& replacement);
  /// An error after which nothing useful can be said.
  [[noreturn]] void abandon(Span span, std::string message);

  [[nodiscard]] bool hasErrors() const { return errors_ > 0; }
  /// In source order.
  [[nodiscard]] std::vector<Diagnostic> diagnostics() const;

private:
  std::vector<Diagnostic> diagnostics_;
  std::set<std::string> oldForms_;
  int errors_ = 0;
  int warnings_ = 0;
};

/// A name or a piece of code, as messages quote it.
std::string inQuotes(std::string_view code);

}  // namespace credence::lang
