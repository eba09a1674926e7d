#include "core/sweep/trials/formula_inputs.h"

#include <algorithm>
#include <cmath>

#include "core/formula/outline.h"
#include "core/lang/compile.h"

namespace credence::sweep {

FormulaBase::FormulaBase(const Part& part, const run::InputFiles& files, const WorkOptions& work)
    : stop_(work.stop) {
  const FormulaModel& given = part.run.value().formula.value();
  const std::string dataPlace = joinPath(part.place, "run/data");
  request_.family = given.family;
  if (!files.program.empty()) readProgram(files.program, joinPath(part.place, "run/model"));
  request_.table = {files.data.front()};
  file_ = run::openDataFile(request_.table, work);
  if (file_->bindings && !files.program.empty()) followBindings(work, dataPlace);
  if (!file_->table) throw KeyError(dataPlace, file_->origin + " is no table, which a formula needs");
  if (!given.formulas.empty()) request_.formulas = given.formulas;
}

void FormulaBase::readProgram(const std::filesystem::path& program, const std::string& place) {
  const std::optional<formula::Header> header = formula::readHeader(run::loadSource(program).text);
  if (!header) throw KeyError(place, "beside a formula, give a program that was written from one, or none");
  if (header->isEdited)
    throw KeyError(place, "the program has been edited as Stan, and a formula would lose those edits");
  request_ = header->request;
}

void FormulaBase::followBindings(const WorkOptions& work, const std::string& place) {
  const run::DataFilePtr listing = file_;
  const run::Bindings& given = listing->bindings.value();
  if (given.files.size() != 1) throw KeyError(place, listing->origin + " does not name one table");
  request_.table = given.files.front();
  file_ = run::openDataFile(request_.table, work);
  if (run::formatBindings(write({}).bindings, listing->path) != run::formatBindings(given, listing->path)) {
    throw KeyError(place, listing->origin +
                              " differs from what the program's formula gives: it was edited, or the table "
                              "has changed; open the program in the builder, or write it again");
  }
}

formula::Model FormulaBase::write(const Field& picked) const {
  formula::Request request = request_;
  if (picked || request.formulas.empty()) request.formulas = picked.texts();
  formula::Model model = formula::writeModel(request, *file_, stop_);
  for (const formula::Message& message : model.messages) {
    if (message.severity == lang::Severity::Error) throw Error(message.text);
  }
  return model;
}

run::Inputs FormulaBase::inputsOf(const formula::Model& model) const {
  auto program = lang::compile({"the formula's program", model.program});
  run::BoundData bound = run::bindData(*program, model.bindings, {&file_, 1}, {.stop = stop_});
  return {std::move(program),      std::move(bound.data),      std::move(bound.warnings),
          std::move(bound.labels), std::move(bound.variables), {request_.table}};
}

std::vector<std::size_t> FormulaBase::droppedRows(const formula::Model& model) const {
  const array::Table& table = file_->table.value();
  std::set<std::size_t> rows;
  for (const array::Column& column : table.columns) {
    const auto reads = [&column](const auto& entry) {
      return std::ranges::count(entry.second.from, column.name) > 0;
    };
    if (std::ranges::none_of(model.bindings.variables, reads)) continue;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
      if (std::isnan(column.numbers[row]) && column.isAbsent(row)) rows.insert(row);
    }
  }
  return {rows.begin(), rows.end()};
}

}  // namespace credence::sweep
