#pragma once

#include <QString>
#include <functional>
#include <span>

#include "core/run/binding/bindings.h"

namespace credence::ui {

class Banner;

void askWhichSheet(Banner& banner, std::span<const std::string> sheets,
                   const std::function<void(const QString&)>& chosen);
/// Calls `use` with the file, after asking for its sheet if it has several.
void settleSheet(Banner& banner, const QString& path, const std::function<void(const run::BoundFile&)>& use);

}  // namespace credence::ui
