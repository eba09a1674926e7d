#pragma once

#include <QString>
#include <QStringList>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/sweep/folder/sweep_info.h"
#include "core/sweep/spec/outline.h"
#include "ui/common/item_list.h"
#include "ui/editor/problem.h"

namespace credence::ui {

/// What the editor shows about a spec's text.
struct SpecCheck {
  std::optional<std::uint64_t> count{};
  std::vector<Item> preview{};  ///< The first trials.
  QString command{};            ///< What the first trial would run, if it is a command.
  std::optional<Problem> problem{};
  QString problemPath{};  ///< The key at fault; empty for bad syntax.
  QStringList warnings{};
  QString nextStep{};  ///< For a spec that is not wrong, but has nothing to run yet.
  /// Names that the model or the command offers, each with values to start from.
  std::vector<sweep::SpaceRow> offers{};
};

/// Reads the programs and data that the spec names, so it is for a Worker.
SpecCheck checkSpec(const std::string& text, const std::filesystem::path& directory,
                    sweep::Placement::Kind kind, const std::stop_token& stop);

/// Words with the quotes that QProcess::splitCommand takes.
QString joinCommand(const std::vector<std::string>& words);

}  // namespace credence::ui
