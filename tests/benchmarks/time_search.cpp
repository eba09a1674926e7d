// A search without processes or files, for search.py. Each line of input is a spec. For each of its trials
// this prints the values and the processor time that choosing them took, and reads a line of metrics.

#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/sweep/search/searcher.h"

int main() {
  using namespace credence::sweep;
  for (std::string line; std::getline(std::cin, line);) {
    const Spec spec = Spec::parse(line, "");
    Searcher searcher(spec);
    for (std::uint64_t index = 0; index < spec.count(); ++index) {
      Trial trial = plannedTrial(spec, index, TrialStatus::Done);
      const std::clock_t began = std::clock();
      if (index >= spec.firstGuided()) trial.config = std::make_shared<const Json>(searcher.suggest(index));
      const double seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
      std::cout << Json::array({*trial.config, seconds}).dump() << std::endl;
      if (!std::getline(std::cin, line)) return 1;
      trial.metrics = std::make_shared<const Json>(parseValue(line, ""));
      searcher.note(trial);
    }
  }
}
