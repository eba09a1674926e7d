#pragma once

// Calls of `_rng` functions as ops, so that generated quantities can run as a plan.

#include <deque>
#include <optional>

#include "core/ops/function.h"
#include "core/ops/recorder.h"

namespace credence::graph {

/// Calls the function's own body on numbers, for each row that its mask lets through. The other rows get 0,
/// and all get NaN if the body refuses its arguments.
class DrawOp : public ops::Op {
public:
  DrawOp(const ops::Function& function, ops::Values arguments, const ops::Value& like, bool takesArrays);

private:
  struct Form {
    ops::Kind kind;
    ops::Shape shape;
    bool hasLanes;
  };

  static const ops::OpDefinition& definitionOfAll();
  void run(ops::KernelArguments operands, double* results) const;
  void drawTogether(ops::KernelArguments operands, std::span<const std::uint32_t> lanes,
                    double* results) const;
  void drawOne(ops::KernelArguments operands, std::size_t lane, double* results) const;

  const ops::Function::Body& body_;
  std::vector<Form> arguments_;
  std::size_t resultSize_;
  std::size_t lanes_;
  bool takesArrays_;
};

/// Owns the draws of one graph.
class Draws {
public:
  /// A draw for each of `lanes`. Throws ops::NeedsPoint if the arguments do not show the result's shape.
  ops::Value record(ops::Recorder& recorder, const ops::Function& function, ops::Values arguments,
                    const ops::Type& result, std::size_t lanes);
  [[nodiscard]] bool empty() const { return ops_.empty(); }

private:
  std::deque<DrawOp> ops_;
};

/// The stream that draws take from on this thread, while this lives.
class DrawingFrom {
public:
  explicit DrawingFrom(simd::Random& random);
  DrawingFrom(const DrawingFrom&) = delete;
  DrawingFrom& operator=(const DrawingFrom&) = delete;
  ~DrawingFrom();
};

}  // namespace credence::graph
