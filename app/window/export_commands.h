#pragma once

namespace credence::window {

/// Whether it is `plot` or `report`, which write a file and need no display.
bool isExportCommand(const char* word);

/// Returns the exit status.
int runExportCommand(int argc, char** argv);

}  // namespace credence::window
