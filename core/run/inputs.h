#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/array/named_arrays.h"
#include "core/lang/diagnostic.h"
#include "core/run/binding/bind.h"

namespace credence::lang {
struct Program;
}

namespace credence::run {

/// A program's text as UTF-8, named by `file` as given. Throws Error.
lang::Source loadSource(const std::filesystem::path& file,
                        std::vector<std::filesystem::path> includePaths = {});

/// The variables in Stan's JSON, an R dump, a table's numeric columns or a run's saved data. Anything more
/// needs a program, and so loadInputs. Throws Error.
array::NamedArrays loadData(const std::filesystem::path& file);

/// The variables of the data block, in order.
std::vector<std::string> dataNames(const lang::Program& program);

struct InputFiles {
  std::filesystem::path program{};
  std::vector<std::filesystem::path> data{};  ///< Of any format, bindings included.
  std::vector<std::string> assignments{};     ///< Each `NAME=JSON`; they override all else.
  Bindings choices{};                         ///< They override those of the files.
  std::vector<std::filesystem::path> includePaths{};
  std::vector<std::string> sheets{};  ///< All of the one workbook among `data`, or one of each in turn.

  [[nodiscard]] bool hasData() const {
    return !data.empty() || !assignments.empty() || !choices.files.empty();
  }
};

struct Inputs {
  std::shared_ptr<const lang::Program> program{};
  array::NamedArrays data{};  ///< Only what the program declares; model::Model checks it.
  std::vector<std::string> warnings{};
  Labels labels{};
  std::vector<BoundVariable> variables{};
  std::vector<BoundFile> files{};  ///< Those that were opened, and how each was read.
};

/// Opens the data files, and adds to `bindings` all that they and the options say. Throws Error.
std::vector<DataFilePtr> openInputs(const lang::Program& program, const InputFiles& files, Bindings& bindings,
                                    const WorkOptions& work);

/// Reads and checks a program, and binds its data. Throws lang::ProgramError, whose text has every error in
/// the program, or Error. To assign a variable that the program does not declare is an error.
Inputs loadInputs(const InputFiles& files, const WorkOptions& work = {});

}  // namespace credence::run
