#pragma once

#include <QString>
#include <vector>

namespace credence::ui {

/// One of the programs that are built into the window, from resources/examples.
struct Example {
  QString name{};
  QString title{};  ///< The program's first comment line. The lines after it are the description.
  QString description{};
};

std::vector<Example> listExamples();
/// Each is a spec in resources/sweeps, whose description starts with its title.
std::vector<Example> listSweepExamples();
/// A table to build a model of.
Example tableExample();
bool isSweepExample(const QString& name);

/// Where the user's copies of the examples go.
QString examplesFolder();

/// Copies the example there, keeping any file that the user has changed, and returns the program's path.
/// Throws Error.
QString installExample(const QString& name);

}  // namespace credence::ui
