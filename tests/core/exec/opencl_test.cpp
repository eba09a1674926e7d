// Likelihoods on PoCL, held to the CPU. Each kernel takes a good part of a second to compile.

#include <fmt/format.h>

#include <QTest>
#include <atomic>
#include <cmath>
#include <thread>

#include "core/base/cores.h"
#include "core/base/files.h"
#include "core/exec/opencl/kernel.h"
#include "core/exec/opencl/launcher.h"
#include "core/exec/opencl/partition.h"
#include "core/exec/opencl/row_code.h"
#include "core/formula/family.h"
#include "core/formula/formula.h"
#include "core/lang/compile.h"
#include "core/model/device_use.h"
#include "core/profile/model_profile.h"
#include "core/run/binding/bind.h"
#include "core/run/folder/run_record.h"
#include "core/run/sample.h"
#include "core/simd/lanes.h"
#include "core/simd/special.h"
#include "tests/support/cli.h"
#include "tests/support/models.h"
#include "tests/support/near.h"
#include "tests/support/opencl.h"
#include "tests/support/random_program.h"
#include "tests/support/scratch_run.h"

namespace credence::exec::opencl {
namespace {

using Numbers = std::vector<double>;
using simd::infinity;

constexpr double tolerance = 1e-10;

/// One program and its data, prepared twice.
struct Pair {
  explicit Pair(const std::string& text) : Pair(lang::compile({"m.stan", text}), {}) {}
  Pair(const std::shared_ptr<const lang::Program>& program, const array::NamedArrays& data)
      : cpu(program, data), onDevice(program, data, {.device = testing::poclDevice()}) {}

  [[nodiscard]] std::string differenceAt(const Numbers& point) const {
    const Numbers expected = testing::evaluate(cpu, point);
    const Numbers actual = testing::evaluate(onDevice, point);
    if (expected[0] == -infinity) return actual[0] == -infinity ? "" : "the point is not rejected";
    return testing::firstDifference({actual[0]}, {expected[0]}, tolerance) +
           testing::firstDifference({actual.begin() + 1, actual.end()},
                                    {expected.begin() + 1, expected.end()}, tolerance);
  }

  /// Empty if they agree at some ordinary points, and the device has not just left them all to the CPU.
  [[nodiscard]] std::string difference() const {
    bool isRoundedApart = !usesDevice();
    for (int phase = 1; phase <= 2 || !isRoundedApart; ++phase) {
      const Numbers point = testing::pointFor(cpu, phase);
      const Numbers expected = testing::evaluate(cpu, point);
      if (!std::isfinite(expected[0])) return "an ordinary point is rejected";
      if (phase > 30) return "every bit is the CPU's";
      if (std::string found = differenceAt(point); !found.empty()) return found;
      isRoundedApart = isRoundedApart || testing::evaluate(onDevice, point) != expected;
    }
    return "";
  }

  [[nodiscard]] bool usesDevice() const { return onDevice.deviceUse().name == testing::poclDevice(); }

  /// The rows of each stage on the device, and the reason for each that is not.
  [[nodiscard]] QString stages() const {
    QStringList all;
    for (const model::LargeStage& stage : onDevice.deviceUse().stages)
      all << (stage.whyOnCpu.empty() ? QString::number(stage.rows) : QString::fromStdString(stage.whyOnCpu));
    return all.join("; ");
  }

  model::Model cpu;
  model::Model onDevice;
};

std::string programWith(const std::string& statements, int rows = 1003) {
  return fmt::format(R"(
transformed data {{
  int N = {};
  vector[N] x;
  matrix[N, 3] X;
  matrix[N, 37] W;
  array[N] int y, g, h;
  for (n in 1 : N) {{
    x[n] = sin(3 * n);
    X[n] = [cos(n), n % 3, sin(0.1 * n)];
    for (k in 1 : 37) W[n, k] = 0.2 * sin(n * k + k);
    y[n] = n % 5 < 2;
    g[n] = 1 + (n % 1000 * (n % 997) + n %/% 4) % 41;
    h[n] = 1 + n * 7 %/% (N + 1);
  }}
}}
parameters {{ real a, s; vector[3] b; vector[37] c; matrix[41, 2] r; matrix[7, 2] u; }}
model {{ {} }})",
                     rows, statements);
}

/// An op's arguments in each row: first within its ranges, and then with some at an edge.
std::vector<Numbers> argumentsFor(const ops::OpDefinition& op, std::size_t ordinaryRows, std::size_t rows) {
  const Numbers edges{0, 1, -1, 0.5, 2, 30, -30, 800, -800, 1e-9, 2e4, infinity, -infinity, simd::notANumber};
  simd::Random random(1);
  std::vector<Numbers> arguments(op.arity == ops::finitary ? 4 : op.arity, Numbers(rows + simd::maxLanes));
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const auto [lower, upper] = op.testRanges[std::min(k, op.testRanges.size() - 1)];
    for (std::size_t row = 0; row < rows; ++row) {
      const bool isEdge = row >= ordinaryRows && row % arguments.size() == k;
      arguments[k][row] =
          isEdge ? edges[row / arguments.size() % edges.size()] : lower + (upper - lower) * random.uniform();
    }
  }
  return arguments;
}

/// The values, and then each partial.
std::vector<Numbers> inLanes(const ops::Op& op, const std::vector<Numbers>& values, std::size_t rows) {
  std::vector<Numbers> found(values.size() + 1, Numbers(values[0].size()));
  std::vector<ops::KernelArgument> arguments;
  for (std::size_t k = 0; k < values.size(); ++k)
    arguments.push_back({values[k].data(), found[k + 1].data()});
  op.elementwise().forward(arguments, {0, rows}, found[0].data());
  op.elementwise().backward(arguments, {0, rows}, found[0].data(), Numbers(values[0].size(), 1).data());
  return found;
}

std::string tableOfOutcomes() {
  simd::Random random(1);
  std::string text = "x,g,real,amount,share,binary,trials,count,level,censored\n";
  for (int row = 0; row < 701; ++row) {
    text += fmt::format("{},g{},{},{},{},{},9,{},{},{}\n", random.uniform(), random.bits() % 11,
                        4 * random.uniform() - 2, 0.1 + 3 * random.uniform(), 0.05 + 0.9 * random.uniform(),
                        random.bits() % 2, random.bits() % 6, 1 + random.bits() % 4, random.bits() % 2);
  }
  return text;
}

/// Each rate's posterior is gamma(2 + its counts, 1 + its exposures). The rows do not reduce to those sums.
constexpr const char* ratesProgram = R"(
transformed data {
  int N = 333;
  array[N] int y, g;
  vector[N] t;
  for (n in 1 : N) { g[n] = 1 + n % 3; t[n] = 0.5 + n / 333.0; y[n] = n %/% 3 % (2 * g[n]); }
}
parameters { vector<lower=0>[3] rate; }
model {
  rate ~ gamma(2, 1);
  y ~ poisson_log(log(rate[g]) + log(t));
})";

}  // namespace

class OpenClTest : public QObject {
  Q_OBJECT

  testing::ScratchRun scratch_;
  testing::SavedDraws unbroken_;

  run::NewRun ratesRun(const char* folder) {
    run::NewRun request{.inputs = {scratch_.write("rates.stan", ratesProgram)},
                        .folder = scratch_.path(folder)};
    request.settings.seed = 1;
    request.settings.draws = 250;
    request.settings.sampler.warmup = 100;
    request.settings.device = testing::poclDevice();
    return request;
  }

  testing::SavedDraws drawsIn(const std::string& folder) {
    return testing::readSavedDraws(scratch_.path(folder + "/trace.zarr"));
  }

private slots:
  void initTestCase() {
    if (!qEnvironmentVariableIsSet("POCL_CACHE_DIR"))
      qputenv("POCL_CACHE_DIR", scratch_.path("kernels").c_str());
    REQUIRE_OPENCL();
  }

  void everyPrintableOpAgreesWithItsLanes() {
    constexpr std::size_t ordinaryRows = 40;
    constexpr std::size_t rows = 128;
    struct Column {
      std::string name;
      Numbers expected;
      Numbers values;
    };
    std::vector<Column> columns;
    Numbers given;
    std::string source = kernelPrelude;
    std::string calls;
    for (const ops::OpDefinition& definition : ops::opDefinitions()) {
      const ops::Op& op = ops::op(definition.name);
      if (!isPrintable(op)) continue;
      RowCode code;
      const std::vector<Numbers> arguments = argumentsFor(definition, ordinaryRows, rows);
      std::vector<RowCode::Id> ids;
      for (const Numbers& argument : arguments) {
        ids.push_back(code.read(fmt::format("given[{}]", given.size())));
        given.insert(given.end(), argument.begin(), argument.end());
      }
      std::vector<RowCode::Id> wanted = code.apply(op, ids);
      const std::vector<Numbers> expected = inLanes(op, arguments, rows);
      std::string stores;
      for (std::size_t k = 0; k < expected.size(); ++k) {
        wanted.push_back(code.doubtOf(wanted[k]));
        stores += fmt::format("found[{}] = (double2)({}, {} ? 1.0 : 0.0);\n", columns.size() * rows,
                              code.textOf(wanted[k]), code.textOf(wanted.back()));
        columns.push_back({fmt::format("{}, result {}", definition.name, k), expected[k], expected[0]});
      }
      source += fmt::format(
          "__attribute__((noinline)) void of_{}(global const double* given, global double2* found) "
          "{{\n{}{}}}\n",
          definition.name, code.statements(wanted), stores);
      calls += fmt::format("of_{}(given + get_global_id(0), found + get_global_id(0));\n", definition.name);
    }
    QVERIFY(std::ranges::count(calls, '\n') >= 85);

    const device::Context context(testing::poclDevice());
    const device::Program program = context.build(
        source + "kernel void run(global const double* given, global double2* found) {\n" + calls + '}');
    Numbers found(2 * columns.size() * rows);
    const device::Buffer results = context.allocate(found.size() * sizeof(double));
    const device::Queue queue = context.queue();
    queue.launch(program.kernel("run"), rows, 1, {context.upload(std::as_bytes(std::span(given))), results});
    queue.read(results, std::as_writable_bytes(std::span(found)));
    std::string faults;
    std::size_t doubts = 0;
    for (std::size_t i = 0; i < columns.size() * rows; ++i) {
      const Column& column = columns[i / rows];
      const double expected = column.expected[i % rows];
      // Where there is no finite value, a slope means nothing.
      if (!std::isfinite(column.values[i % rows]) && !column.name.ends_with(" 0")) continue;
      if (found[2 * i + 1] != 0) {
        doubts += i % rows < ordinaryRows ? 1 : 0;
      } else if (!testing::isNear(found[2 * i], expected, tolerance)) {
        faults += fmt::format("{}, row {}: {}, not {}\n", column.name, i % rows, found[2 * i], expected);
      }
    }
    QVERIFY2(faults.empty(), faults.c_str());
    QVERIFY2(doubts < 20, std::to_string(doubts).c_str());
  }

  void stagesAgree_data() {
    QTest::addColumn<QString>("statements");
    QTest::addColumn<QString>("stages");
    QTest::addRow("crossed groups, a varying slope, a wide matrix and a factorisation")
        << "vector[N] f; for (n in 1 : N) f[n] = dot_product(r[g[n]], u[h[n]]);"
           "y ~ bernoulli_logit(a + X * b + W * c + r[g, 1] + r[g, 2] .* x + u[h, 1] + f);"
        << "1003";
    QTest::addRow("one matrix in two shapes") << "y[1 : 629] ~ bernoulli_logit(tanh((W * c)[1 : 629]) +"
                                                 "to_matrix(W, 629, 59) * to_vector(r)[1 : 59]);"
                                              << "629";
    QTest::addRow("a NaN in the arm that is not taken, weights, and data among the parameters")
        << "vector[N] v; for (n in 1 : N) v[n] = n % 9 ? x[n] : r[g[n], 1];"
           "for (n in 1 : N) { real m = X[n] * b + v[n];"
           "target += n % 4 * (m > 0 ? sqrt(m) : log(-m)); }"
        << "1003";
    QTest::addRow("rows that come from two expressions")
        << "vector[N] m = X * b; vector[N] e = exp(a * x); vector[N] t;"
           "for (n in 1 : N) t[n] = y[n] ? m[n] : e[n]; x ~ cauchy(t, 1);"
        << "401; 602";
    QTest::addRow("neighbours, and one row alone")
        << "vector[N] m = tanh(X * b); m[2 : N] ~ cauchy(a * m[1 : N - 1], 1); target += sin(m[5]);"
        << "1002; 1";
    QTest::addRow("an op with no kernel")
        << "target += student_t_lcdf(x | 3, X * b, 1); y ~ bernoulli_logit(a * x);"
        << "1003; log_student_cdf cannot be printed as a kernel";
    QTest::addRow("functions of sums, one of two kinds of rows")
        << "vector[N] m = tanh(X * b); vector[N] e = exp(a * x); vector[N] t;"
           "for (n in 1 : N) t[n] = y[n] ? m[n] : e[n]; target += sin(0.01 * sum(t)) * s + log(sum(e)) + "
           "sum(m);"
        << "401; 602; 1003; 1003";
    QTest::addRow("rows that wait for a sum")
        << "vector[N] e = exp(a * x); x ~ cauchy(X * b + e / sum(e), 1);"
        << "1003; other rows need its sum";
    QTest::addRow("a sum among the terms of a sum")
        << "target += sin(sum(append_row(tanh(X * b), sum(exp(a * x)))));"
        << "1; 1003; other rows need its sum";
  }

  void stagesAgree() {
    QFETCH(QString, statements);
    const Pair pair(programWith(statements.toStdString()));
    QTEST(pair.stages(), "stages");
    QCOMPARE(pair.difference().c_str(), "");
  }

  void moreRowsThanLanesAgree() {
    const Pair pair(
        "transformed data { int N = 300007; vector[N] x = linspaced_vector(N, -2, 2); array[N] int g;"
        "for (n in 1 : N) g[n] = n % 11 ? 1 + n % 3 : 1 + n % 900; }"
        "parameters { real a; vector[901] r; } model { x ~ cauchy(a * x + r[g], 1);"
        "target += sin(a * x[1 : 3000]); target += cos(a * x[1 : 300]); }");
    QCOMPARE(pair.stages(), "300007; 3000");
    QCOMPARE(pair.difference().c_str(), "");
  }

  void rejectionsAndRareArgumentsAgree() {
    // A scale turns negative in the last row alone, and the shapes become too large for the kernel's formula.
    const Pair pair(
        programWith("vector[N] m = inv_logit(X * b); inv_logit(x) ~ beta(m * exp(s), (1 - m) * exp(s));"
                    "x ~ cauchy(m, N - linspaced_vector(N, 1, N) * (0.99 + 0.01 * a));"));
    QCOMPARE(pair.stages(), "1003");
    QCOMPARE(pair.difference().c_str(), "");
    for (const auto& [a, s] : {std::pair{0.99, 9.0}, {0.99, 9.3}, {1.01, 1.0}, {1.01, 12.0}, {0.5, 800.0}}) {
      Numbers point = testing::pointFor(pair.cpu);
      point[0] = a;
      point[1] = s;
      QCOMPARE(std::isfinite(testing::evaluate(pair.onDevice, point)[0]), a < 1 && s < 700);
      QCOMPARE(pair.differenceAt(point).c_str(), "");
    }
  }

  void everyFamilyAgrees_data() {
    using enum formula::Support;
    QTest::addColumn<QString>("family");
    QTest::addColumn<QString>("link");
    QTest::addColumn<QString>("outcome");
    const std::map<formula::Support, QString> outcomes{
        {Real, "real"},   {Positive, "amount"}, {Share, "share"},      {Binary, "binary"},
        {Count, "count"}, {Ordered, "level"},   {Categories, "level"}, {Successes, "count | trials(trials)"}};
    for (const formula::Family& family : formula::families()) {
      const std::string name(family.name);
      QTest::newRow(name.c_str()) << name.c_str() << "" << outcomes.at(family.support);
    }
    QTest::newRow("probit") << "cumulative"
                            << "probit"
                            << "level";
    QTest::newRow("censored") << "weibull"
                              << ""
                              << "amount | cens(censored) + weights(share)";
  }

  void everyFamilyAgrees() {
    QFETCH(QString, family);
    QFETCH(QString, link);
    QFETCH(QString, outcome);
    // With one sd, a normal likelihood needs no rows.
    formula::Request request{.formulas = {outcome.toStdString() + " ~ x + (1 | g)"},
                             .family = family.toStdString(),
                             .link = link.toStdString(),
                             .table = {scratch_.write("outcomes.csv", tableOfOutcomes())}};
    if (family == "gaussian" || family == "lognormal") request.formulas.emplace_back("sigma ~ x");
    const run::DataFilePtr table = run::openDataFile(request.table);
    const formula::Model written = formula::writeModel(request, *table);
    const auto program = lang::compile({"m.stan", written.program});
    const Pair pair(program, run::bindData(*program, written.bindings, {&table, 1}).data);
    QVERIFY2(pair.usesDevice() && !pair.stages().contains(QRegularExpression("[a-z]")),
             qPrintable(pair.stages()));
    QCOMPARE(pair.difference().c_str(), "");
  }

  void randomProgramsAgree() {
    const int count = qEnvironmentVariableIsSet("CREDENCE_PROGRAMS")
                          ? qEnvironmentVariableIntValue("CREDENCE_PROGRAMS")
                          : 8;
    int compared = 0;
    for (std::uint64_t seed = 1; compared < count; ++seed) {
      QVERIFY(seed < 10U * count);
      QString text = QString::fromStdString(testing::randomProgram(seed));
      text.replace(QRegularExpression("int N = \\d+;"), QString("int N = %1;").arg(521 + seed % 7));
      // A parameter for each row would mostly keep the rows on the CPU.
      if (seed % 4 != 0)
        text.replace("vector[N] v;\n}\nmodel {", "}\nmodel { vector[N] v = g[group] + a * x;");
      const Pair pair(text.toStdString());
      if (!pair.usesDevice()) continue;
      const Numbers point = testing::pointFor(pair.cpu);
      QVERIFY(std::isfinite(testing::evaluate(pair.onDevice, point)[0]));
      const std::string difference =
          pair.differenceAt(point) + pair.differenceAt(testing::pointFor(pair.cpu, 2));
      QVERIFY2(difference.empty(), fmt::format("seed {}: {}", seed, difference).c_str());
      ++compared;
    }
  }

  void aChainIgnoresTheOthersInItsLaunch() {
    constexpr std::size_t rows = 2001;
    ir::Computation computation(ir::Graph(5, true));
    std::vector<ir::Cell> groups;
    std::vector<ir::Cell> data;
    for (std::size_t row = 0; row < rows; ++row) {
      groups.emplace_back(ir::Graph::parameterNode, row * row % 4);
      data.emplace_back(std::sin(row));
    }
    ir::Graph& graph = computation.graph;
    const std::array operands{graph.operandFor(data), graph.operandFor(groups),
                              ir::Operand{ir::Cell(ir::Graph::parameterNode, 4)}, ir::Operand{ir::Cell(1.0)}};
    const ir::Cell terms(graph.apply(ops::op<"student_kernel">(), operands, rows), 0);
    for (std::size_t row = 0; row < rows; ++row) computation.addTerm(terms + row, 1);
    Launcher launcher(device::Context(testing::poclDevice()), partition(computation).stages);

    const auto resultsOf = [&](const Numbers& chains) {
      std::vector<Numbers> inputs;
      std::vector<Numbers> results(chains.size(), Numbers(launcher.firstSums().back()));
      std::deque<Request> requests;
      std::vector<Request*> launched;
      for (std::size_t i = 0; i < chains.size(); ++i) {
        inputs.push_back({chains[i], 0.3, 1 + chains[i]});
        launched.push_back(&requests.emplace_back(Request{inputs[i].data(), results[i].data()}));
      }
      launcher.launch(launched);
      return results;
    };
    QCOMPARE(launcher.inputs().size(), 3U);
    const Numbers alone = resultsOf({0.7})[0];
    QVERIFY(alone[Kernel::totalSum] < 0 && alone != resultsOf({0.8})[0]);
    QVERIFY(resultsOf({simd::notANumber, 2, 0.7})[2] == alone);
    QVERIFY(resultsOf(Numbers(mostChains, 0.7)) == std::vector(mostChains, alone));
  }

  void threadsShareLaunchesOnOneCore() {
    // Each thread leaves the core only to make its request, so the first launch can wait for all to be made.
    constexpr int threads = 5;
    Cores cores(1);
    std::atomic<int> arrived = 0;
    std::atomic<int> computing = 0;
    std::atomic<int> faults = 0;
    std::atomic<std::size_t> widest = 0;
    Batcher batcher(3, [&](std::span<Request* const> requests) {
      while (arrived < threads) std::this_thread::yield();
      widest = std::max(widest.load(), requests.size());
      for (Request* request : requests) *request->results = 2 * *request->inputs;
    });
    const auto work = [&](double first) {
      const Cores::Held held(cores);
      ++arrived;
      for (double input = first, result = 0; input < first + 200 || widest < 3; ++input) {
        faults += ++computing != 1 ? 1 : 0;
        std::this_thread::yield();
        --computing;
        batcher.submit({&input, &result});
        faults += result != 2 * input ? 1 : 0;
      }
    };
    {
      std::vector<std::jthread> workers;
      for (int i = 0; i < threads; ++i) workers.emplace_back(work, 1e6 * i);
    }
    QCOMPARE(faults.load(), 0);
    QCOMPARE(widest.load(), 3U);
  }

  void profileSaysWhereStagesRun() {
    const std::string text =
        programWith("y ~ bernoulli_logit(a * x);\ntarget += student_t_lcdf(x | 3, X * b, 1);");
    const std::string notes = fmt::to_string(
        fmt::join(profile::profileModel(lang::compile({"m.stan", text}), {},
                                        {.options = {.device = testing::poclDevice()}, .seconds = 0.01})
                      .notes,
                  "\n"));
    QVERIFY2(notes.starts_with(fmt::format("At line 18, a stage of 1003 rows runs on {}.\nAt line 19, a "
                                           "stage of 1003 rows stays on the CPU, "
                                           "because log_student_cdf cannot be printed as a kernel.",
                                           testing::poclDevice())),
             notes.c_str());
  }

  void posteriorIsRecovered() {
    run::startRun(ratesRun("unbroken"), {.threads = 4});
    unbroken_ = drawsIn("unbroken");
    for (int group = 0; group < 3; ++group) {
      double shape = 2;
      double rate = 1;
      for (int n = 1; n <= 333; ++n) {
        shape += n % 3 == group ? n / 3 % (2 * group + 2) : 0;
        rate += n % 3 == group ? 0.5 + n / 333.0 : 0;
      }
      double mean = 0;
      double variance = 0;
      for (const Numbers& chain : unbroken_.at("posterior/rate")) {
        for (std::size_t i = group; i < chain.size(); i += 3) {
          const double z = (chain[i] * rate - shape) / std::sqrt(shape);
          mean += z / 1000;
          variance += z * z / 1000;
        }
      }
      QVERIFY2(std::abs(mean) < 0.15 && std::abs(variance - 1) < 0.25,
               fmt::format("{} {}", mean, variance).c_str());
    }
  }

  void aLostDeviceKeepsTheDrawsAndThreadsChangeNone() {
    {
      run::NewRun endless = ratesRun("lost");
      endless.settings.draws = 1'000'000;
      std::optional<testing::OpenClFault> fault;
      const auto loseAfterDraws = [&](const run::RunInfo& run) {
        const auto hasDraws = [](const run::ChainProgress& chain) { return chain.draws > 0; };
        if (!fault && std::ranges::all_of(run.progress.chains, hasDraws)) fault.emplace("lost 0");
      };
      QVERIFY_THROWS_EXCEPTION(run::DeviceFailedInRun,
                               run::startRun(endless, {.threads = 1, .progress = loseAfterDraws}));
    }
    const run::RunInfo run = run::readRecord(scratch_.path("lost"));
    QVERIFY(run.status == run::Status::Failed && run.error.find("stopped working") != std::string::npos);
    QVERIFY(run.progress.chains[0].draws > 0);
    QVERIFY(agreesWithUnbroken("lost"));
    QVERIFY(resumeAndCompare("lost"));
  }

  void killAndResumeIsExact() {
    const run::NewRun request = ratesRun("killed");
    QProcess process;
    process.start(
        testing::cliProgram,
        {"sample", request.inputs.program.c_str(), "-o", request.folder.c_str(), "--seed", "1", "--warmup",
         "100", "--draws", "1000000", "--threads", "2", "--device", request.settings.device.c_str()});
    QVERIFY(testing::waitUntil(
        [&] { return std::filesystem::exists(request.folder / run::files::checkpoint / "chain-4.bin"); }));
    process.kill();
    process.waitForFinished();
    QVERIFY(resumeAndCompare("killed"));
  }

private:
  /// Makes the unbroken run at least as long first.
  bool agreesWithUnbroken(const std::string& folder) {
    const testing::SavedDraws draws = drawsIn(folder);
    if (longestChain(draws) > longestChain(unbroken_)) {
      run::resumeRun(scratch_.path("unbroken"), longestChain(draws), {}, {}, testing::poclDevice());
      unbroken_ = drawsIn("unbroken");
    }
    return testing::startsWith(unbroken_, draws);
  }

  bool resumeAndCompare(const std::string& folder) {
    std::size_t draws = 0;
    for (const run::ChainProgress& chain : run::readRecord(scratch_.path(folder)).progress.chains)
      draws = std::max(draws, chain.draws);
    const run::RunInfo run =
        run::resumeRun(scratch_.path(folder), draws + 20, {.threads = 3}, {}, testing::poclDevice());
    return run.status == run::Status::Finished && agreesWithUnbroken(folder);
  }

  static std::size_t longestChain(const testing::SavedDraws& draws) {
    return std::ranges::max(draws.at("sample_stats/lp"), {}, &Numbers::size).size();
  }
};

}  // namespace credence::exec::opencl

QTEST_GUILESS_MAIN(credence::exec::opencl::OpenClTest)
#include "opencl_test.moc"
