#pragma once

#include <map>
#include <set>

#include "core/interpret/interpreter.h"
#include "core/interpret/terms/term_log.h"

namespace credence::interpret {

/// Follows a tracing interpreter, and takes what the program adds to the target into a log. Every density
/// keeps its constants.
class TermLogger {
public:
  /// The interpreter has the data. Without `evaluatesData`, a density of data is 0 whatever its variate.
  explicit TermLogger(Interpreter& interpreter, bool evaluatesData = true);
  TermLogger(const TermLogger&) = delete;
  TermLogger& operator=(const TermLogger&) = delete;
  ~TermLogger() { interpreter_.settings_.terms = nullptr; }

  /// Traces one statement of the model block, after the transformed parameters.
  void follow(const lang::Statement& statement) { interpreter_.execute(statement); }
  TermLog finish();

  // The interpreter calls the rest.

  void add(const lang::Increment& increment);
  void add(const lang::Tilde& tilde, ir::Values arguments);
  void addJacobian(const ir::Value& value) { contribute(value, nullptr); }
  /// The result of a density. Nothing for any other function, which the interpreter then calls.
  std::optional<ir::Value> invoke(const lang::Call& call, ir::Values arguments);

  /// Notes the data that a function of the program is about to get. Its argument i is the call's argument
  /// `positions[i]`, or none if that is negative.
  void pass(const lang::Call& call, std::span<const int> positions);
  void receive(const Frame& frame);
  /// `place` is null for the whole variable, and `value` for one that is no plain copy.
  void assign(const std::string& name, lang::Slot slot, const ir::Selection* place,
              const lang::Expression* value);

  /// The variable of a loop over a container takes the elements at these positions, counted from 0.
  void iterate(const lang::For& loop, const ir::Value& positions);

  /// A decision by `condition`, or without one an iteration, for as long as it lives.
  class Scope {
  public:
    explicit Scope(TermLogger* logger, const lang::Expression* condition = nullptr)
        : logger_(logger), outer_(logger != nullptr ? logger->enter(condition) : 0) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (logger_ != nullptr) logger_->scope_ = outer_;
    }

  private:
    TermLogger* logger_;
    std::size_t outer_;
  };

private:
  // term_logger.cpp
  [[nodiscard]] std::size_t lanes() const;
  std::size_t enter(const lang::Expression* condition);
  void contribute(const ir::Value& value, const lang::Expression* expression,
                  std::vector<DataRead> reads = {});
  void dropAbandoned();
  ir::Value density(DensityCall record, const lang::Tilde* tilde);
  ir::Value byObservation(const DensityCall& whole, std::uint32_t axes, const lang::Tilde* tilde);
  ir::Value evaluateAndMark(DensityCall record, const lang::Tilde* tilde);

  // sources.cpp
  void findVariates();
  std::optional<Sources> sourcesOf(const lang::Expression& expression);
  std::optional<Sources> sourcesOf(const lang::Call& call);
  [[nodiscard]] bool isOfContainer(const Sources& sources) const;
  void addReads(const lang::Expression& expression, bool isByElement, std::vector<DataRead>& reads);

  Interpreter& interpreter_;
  bool evaluatesData_;
  TermLog log_;
  std::size_t scope_ = 0;
  bool isInPrior_ = false;
  std::vector<std::size_t> termCounts_;  ///< The interpreter's, before each contribution.
  std::set<std::string> variates_;       ///< Names of variables that may carry data to a density.
  std::map<std::pair<const Frame*, lang::Slot>, Sources> sources_;
  std::vector<std::optional<Sources>> passed_;
};

/// The form of a density's function and its family, by its name.
std::optional<std::pair<DensityCall::Form, std::string>> parseDensityName(std::string_view name);

}  // namespace credence::interpret
