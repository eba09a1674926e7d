#include "core/stanlib/functions/library.h"

#include <fmt/core.h>

#include <forward_list>
#include <utility>

#include "core/ops/failure.h"

namespace credence::stanlib {

Function& Library::addWithContext(std::string_view name, std::span<const std::string_view> signatures,
                                  const Function::Body& body) {
  static auto& texts = *new std::forward_list<std::string>;
  Function& function = functions_[std::string(name)];
  function.name = name;
  function.signatures.reserve(function.signatures.size() + signatures.size());
  std::size_t lastCount = SIZE_MAX;
  for (const std::string_view text : signatures) {
    auto known = parsed_.find(text);
    if (known == parsed_.end()) {
      const std::string_view kept = texts.emplace_front(text);
      known = parsed_.emplace(kept, parseSignature(kept)).first;
    }
    const std::size_t count = function.signatures.emplace_back(known->second).argumentCount;
    if (std::exchange(lastCount, count) == count) continue;
    function.bodies.resize(std::max(function.bodies.size(), count + 1));
    function.bodies[count] = body;
  }
  return function;
}

Function& Library::add(std::string_view name, Signatures signatures,
                       const std::function<Value(Values)>& body) {
  return addWithContext(name, signatures,
                        [body](const CallContext&, Values arguments) { return body(arguments); });
}

void Library::addVectorised(std::string_view name, int arity, const std::function<Value(Values)>& body) {
  if (arity == 1) {
    add(name, {"(T) => R"}, body);
  } else {
    add(name, {"(T, T) => R", "(T, scalars) => R", "(scalars, T) => R"}, body);
  }
}

void Library::addTuple(std::string_view name, std::string_view signature, Signatures members) {
  Function& function = addWithContext(name, {&signature, 1}, {});
  for (const std::string_view member : members)
    function.members.push_back(functions_.find(member)->second.bodies.back());
}

std::vector<Function> Library::finish() {
  std::vector<Function> all;
  all.reserve(functions_.size());
  for (auto& [name, function] : functions_) all.push_back(std::move(function));
  return all;
}

std::size_t sizeArgument(const Value& value) {
  const std::int64_t size = value.uniform();
  if (size < 0) throw Misuse(fmt::format("the size is {}, but must be at least 0", size));
  return static_cast<std::size_t>(size);
}

}  // namespace credence::stanlib
