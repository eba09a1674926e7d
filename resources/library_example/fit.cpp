// Samples a Stan program with Credence's library, and prints the estimates and the verdict.

#include <credence/credence.h>

#include <iostream>

namespace api = credence::api;

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "Usage: fit PROGRAM DATA RUN\n";
    return 2;
  }
  try {
    const api::Model model(argv[1], {.files = {argv[2]}});
    const api::Trace trace = model.sample(argv[3], {.seed = 1});
    const api::Summary summary = trace.summarize();
    for (const api::SummaryRow& row : summary.rows)
      std::cout << row.label << ": mean " << row.mean << ", sd " << row.sd << ", R-hat " << row.rHat << '\n';
    std::cout << summary.verdict << '\n';
    for (const api::Finding& finding : summary.findings)
      std::cout << finding.problem << ' ' << finding.step << '\n';
    return 0;
  } catch (const api::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
