#pragma once

// How an Answer is put together from one number for each draw.

#include "core/analysis/effects/answers.h"

namespace credence::analysis {

/// By chain, and then by draw.
using DrawValues = std::vector<std::vector<double>>;

DrawValues zerosFor(std::span<const std::size_t> lengths);
DrawValues combine(DrawValues left, const DrawValues& right,
                   const std::function<double(double, double)>& operation);

/// Calls `visit` with some elements of each draw. Chains have threads of their own.
void forEachDraw(
    const trace::Variable& variable, array::Range elements, std::span<const std::size_t> lengths,
    const WorkOptions& work,
    const std::function<void(std::size_t chain, std::size_t draw, std::span<const double>)>& visit);

/// With the fit's chains, and no quantities yet.
Answer blankAnswer(const Fit& fit, const std::string& note);
void addQuantity(Answer& answer, std::string label, DrawValues values, bool isDifference = false);

}  // namespace credence::analysis
