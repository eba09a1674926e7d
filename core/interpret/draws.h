#pragma once

// Calls of `_rng` functions as ops, so that generated quantities can run as a plan.

#include <deque>
#include <optional>

#include "core/ir/recorder.h"
#include "core/stanlib/function.h"

namespace credence::interpret {

/// Calls the function's own body on numbers, for each row that its mask lets through. The other rows get 0,
/// and all get NaN if the body refuses its arguments.
class DrawOp : public ops::Op {
public:
  DrawOp(const stanlib::Function& function, ir::Values arguments, const ir::Value& like, bool takesArrays);

private:
  struct Form {
    ir::Kind kind;
    ir::Shape shape;
    bool hasLanes;
  };

  static const ops::OpDefinition& definitionOfAll();
  void run(ops::KernelArguments operands, double* results) const;
  void drawTogether(ops::KernelArguments operands, std::span<const std::uint32_t> lanes,
                    double* results) const;
  void drawOne(ops::KernelArguments operands, std::size_t lane, double* results) const;

  const stanlib::Function::Body& body_;
  std::vector<Form> arguments_;
  std::size_t resultSize_;
  std::size_t lanes_;
  bool takesArrays_;
};

/// Owns the draws of one graph.
class Draws {
public:
  /// A draw for each of `lanes`. Throws ir::NeedsPoint if the arguments do not show the result's shape.
  ir::Value record(ir::Recorder& recorder, const stanlib::Function& function, ir::Values arguments,
                   const ir::Type& result, std::size_t lanes);
  [[nodiscard]] bool empty() const { return isEmpty_; }

private:
  std::deque<DrawOp> ops_;
  bool isEmpty_ = true;
};

/// The stream that draws take from on this thread, while this lives.
class DrawingFrom {
public:
  explicit DrawingFrom(simd::Random& random);
  DrawingFrom(const DrawingFrom&) = delete;
  DrawingFrom& operator=(const DrawingFrom&) = delete;
  ~DrawingFrom();
};

}  // namespace credence::interpret
