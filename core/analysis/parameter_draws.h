#pragma once

#include "core/model/model.h"
#include "core/trace/selection.h"

namespace credence::analysis {

/// A posterior's parameters as one variable, in the order in which a draw of the model begins with them.
/// Throws Error if one was not saved.
trace::Variable parameterDraws(const model::Model& model, const trace::Group& posterior);

/// One draw of them, as Model::unconstrain takes it. Messages say that the values come from `origin`.
array::NamedArrays parametersByName(const model::Model& model, std::span<const double> parameters,
                                    const std::string& origin);

/// The elements of `all` from `first` on.
std::shared_ptr<const trace::DrawSource> columnsOf(const trace::Variable& all, std::size_t first);

/// The reverse of parameterDraws: a trace with the chains of `like`, and a variable for each parameter in
/// `all`.
trace::Trace parameterTrace(const model::Model& model, const trace::Trace& like, const trace::Variable& all);

/// With `function` applied to each value as it is read.
trace::Variable mapped(trace::Variable variable, std::function<double(double)> function);

/// A row for each draw of the slices, one slice after another.
std::vector<double> readRows(const trace::Variable& variable, std::span<const trace::DrawSlice> slices);

/// The same variable. If it is small, each chain is read whole when it is first wanted, and kept.
trace::Variable keptIfSmall(trace::Variable variable, std::vector<std::size_t> lengths);

}  // namespace credence::analysis
