#pragma once

#include <QWidget>

namespace credence::ui {

class Page;
class RunMonitor;

/// For the page of a run: starts a calibration of its program, data and settings, and opens that.
QWidget* makeCalibrationPanel(Page& page, RunMonitor& monitor);

}  // namespace credence::ui
