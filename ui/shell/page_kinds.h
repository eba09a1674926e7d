#pragma once

#include <QString>
#include <span>

namespace credence::ui {

class Page;
class RunMonitor;

/// A kind of file or folder that the window opens. To add one, write its Page and list it in page_kinds.cpp.
struct PageKind {
  const char* section;  ///< The sidebar's heading for it.
  const char* iconName;
  /// May open the file; safe on any thread.
  bool (*accepts)(const QString& path);
  Page* (*open)(const QString& path, RunMonitor& monitor);
};

/// In the sidebar's order.
std::span<const PageKind> pageKinds();

const PageKind& runKind();
const PageKind& sweepKind();

/// The first kind that accepts the path, or null.
const PageKind* kindOf(const QString& path);

}  // namespace credence::ui
