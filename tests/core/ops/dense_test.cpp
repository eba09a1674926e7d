// The dense kernels at the sizes where their tiles and blocks end, against plain loops and Eigen.

#include "core/ops/kernels/dense.h"

#include <fmt/core.h>

#include <QTest>

#include "core/ops/op.h"
#include "core/simd/lanes.h"
#include "core/simd/random.h"
#include "tests/support/near.h"
#include "tests/support/same.h"

namespace credence::ops::dense {
namespace {

using testing::firstDifference;
using Numbers = std::vector<double>;

Numbers randomNumbers(std::size_t count, std::uint64_t seed) {
  simd::Random random(seed);
  Numbers numbers(count + simd::maxLanes, std::nan(""));
  std::generate_n(numbers.begin(), count, [&] { return random.uniform() - 0.5; });
  return numbers;
}

/// Matrices are compared by what they do to a vector, which costs no more than reading them.
Numbers times(Input matrix, std::size_t rows, const Numbers& vector) {
  Numbers result(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    const double* entry = matrix.data + i * matrix.rowStride;
    for (const double x : vector) result[i] += x * *std::exchange(entry, entry + matrix.columnStride);
  }
  return result;
}

Numbers probe(std::size_t size) {
  Numbers vector = randomNumbers(size, 99);
  vector.resize(size);
  return vector;
}

/// A dominant diagonal, and zeros outside one triangle.
Numbers triangleOf(std::size_t n, bool lower) {
  Numbers matrix = randomNumbers(n * n, n);
  for (std::size_t i = 0; i < n * n; ++i) {
    const bool isInside = lower ? i % n < i / n : i % n > i / n;
    matrix[i] = i % n == i / n ? 2 + matrix[i] : isInside ? matrix[i] / std::sqrt(n) : 0;
  }
  return matrix;
}

constexpr std::array<std::size_t, 14> sizes{1, 2, 3, 5, 7, 8, 9, 14, 20, 31, 70, 224, 225, 467};

std::string process(int size, const std::string& likelihood) {
  return fmt::format(R"(
    transformed data {{
      int N = {};
      array[N] real x;
      vector[N] y;
      for (n in 1 : N) {{ x[n] = n + sin(n); y[n] = cos(3 * n); }}
    }}
    parameters {{ vector[4] t; }}
    model {{
      matrix[N, N] K = gp_exp_quad_cov(x, exp(t[1]), exp(t[2])) + diag_matrix(rep_vector(t[3] + 1, N));
      matrix[N, N] L = cholesky_decompose(K);
      vector[N] mu = rep_vector(t[4], N);
      {}
    }})",
                     size, likelihood);
}

}  // namespace

class DenseTest : public QObject {
  Q_OBJECT

private slots:
  void products() {
    std::vector<Sizes> shapes{{530, 9, 250}, {70, 520, 81}, {1, 300, 70}, {70, 300, 1},
                              {9, 1, 30},    {11, 67, 75},  {3, 64, 9}};
    for (std::size_t i = 0; i < 9 * 26; ++i) shapes.push_back({1 + i % 9, 1 + i % 7, 1 + i / 9});
    for (const auto [rows, inner, columns] : shapes) {
      const Numbers left = randomNumbers(rows * inner, 1);
      const Numbers right = randomNumbers(inner * columns, 2);
      for (unsigned form = 0; form < 8; ++form) {
        const Input a = (form & 1U) != 0 ? Input{left.data(), 1, rows} : Input{left.data(), inner};
        const Input b = (form & 2U) != 0 ? Input{right.data(), 1, inner} : Input{right.data(), columns};
        const bool adds = form >= 4;
        Numbers result = randomNumbers(rows * columns, 3);
        result[rows * columns] = -0.0;
        Numbers expected = times(a, rows, times(b, inner, probe(columns)));
        const Numbers before = times({result.data(), columns}, rows, probe(columns));
        for (std::size_t i = 0; i < rows; ++i) expected[i] = -2 * expected[i] + (adds ? before[i] : 0);
        run({{result.data(), columns}, -2, a, b, {rows, inner, columns}, adds});
        VERIFY_SAME(times({result.data(), columns}, rows, probe(columns)), expected, 1e-13,
                    fmt::format("{} x {} x {}, form {}", rows, inner, columns, form));
        QVERIFY(result[rows * columns] == 0 && std::signbit(result[rows * columns]));
      }
    }
  }

  void triangularSolves() {
    for (const std::size_t n : sizes) {
      const Numbers stored = triangleOf(n, true);
      for (const std::size_t columns : {1, 3, 17, 101}) {
        for (const Triangle triangle : {Triangle::Lower, Triangle::Upper}) {
          const Input matrix = isLower(triangle) ? Input{stored.data(), n} : Input{stored.data(), 1, n};
          Numbers right = randomNumbers(n * columns, 4);
          const Numbers expected = times({right.data(), columns}, n, probe(columns));
          solveTriangular(matrix, triangle, n, {right.data(), columns}, columns);
          VERIFY_SAME(times(matrix, n, times({right.data(), columns}, n, probe(columns))), expected, 1e-13,
                      fmt::format("{} x {}", n, columns));
        }
      }
    }
  }

  void factorsAndTheirAdjoints() {
    for (const std::size_t n : sizes) {
      const Numbers upper = triangleOf(n, false);
      Numbers matrix(upper.size());
      multiply(matrix.data(), {upper.data(), 1, n}, {upper.data(), n}, {n, n, n});
      Numbers indefinite = matrix;
      indefinite[n * n - 1] -= 1.001 * upper[n * n - 1] * upper[n * n - 1];
      QVERIFY(!factorise({indefinite.data(), n}, n));
      const Numbers symmetric = matrix;
      QVERIFY(factorise({matrix.data(), n}, n));
      for (std::size_t i = 0; i < n * n; ++i) {
        if (i % n >= i / n) VERIFY_NEAR(matrix[i], upper[i], 1e-13, "factor");
      }
      multiply(matrix.data(), {upper.data(), n}, {symmetric.data(), n}, {n, n, n});
      factoriseAdjoint({upper.data(), n}, {matrix.data(), n}, n);
      VERIFY_SAME(times({matrix.data(), n}, n, probe(n)), times({symmetric.data(), n}, n, probe(n)), 1e-13,
                  std::to_string(n));
    }
  }

  /// In the corner of a larger matrix, the same one goes through the general kernels.
  void tinyMatricesAgreeWithLargeOnes() {
    for (const char* result :
         {"A * B", "B' * A", "mdivide_left_tri_low(A, B)", "mdivide_right_tri_low(B', A)", "A \\ B",
          "known \\ B + known * B + A \\ known * B", "cholesky_decompose(crossprod(A) + unit)",
          "matrix_exp(A / 9) + matrix_exp(A)"}) {
      const bool isTurned = std::string_view(result).find("B'") != std::string::npos;
      const bool hasColumns = !isTurned && std::string_view(result).find('B') != std::string::npos;
      for (int shape = 0; shape < 16; ++shape) {
        const auto program = [&](int size) {
          return fmt::format(R"(
            transformed data {{ int N = {0}, C = {1}, S = {2}; }}
            parameters {{ matrix[N, N] a; matrix[N, C] b; }}
            model {{
              matrix[S, S] unit = identity_matrix(S), A = unit, known = unit;
              matrix[S, C] B = rep_matrix(0, S, C);
              A[ : N, : N] = 4 * sin(9 * a .* a + 1);
              B[ : N] = b;
              known[N, 1] = 3;
              target += sin(({3})[ : {4}, : {5}] + 1);
            }})",
                             1 + shape / 4, 1 + shape % 4, size, result, isTurned ? "C" : "N",
                             hasColumns ? "C" : "N");
        };
        const model::Model tiny = testing::modelOf(program(1 + shape / 4));
        const Numbers point = testing::pointFor(tiny);
        const Numbers expected = testing::evaluate(testing::modelOf(program(5)), point);
        QVERIFY(std::isfinite(expected[0]));
        VERIFY_SAME(testing::evaluate(tiny, point), expected, 1e-10, program(5));
      }
    }
  }

  /// Stan's vectors have the signs of Eigen's SelfAdjointEigenSolver, from which these sums were recorded.
  void eigenvectorsAreEigens() {
    const std::pair<int, double> recorded[] = {{1, 1.45464871341284},   {2, 3.07946439354461},
                                               {3, -1.26478347668674},  {8, 1.01564716093248},
                                               {33, -14.8421862524926}, {70, 23.8727978518522}};
    for (const auto& [n, expected] : recorded) {
      Numbers matrix(n * n + simd::maxLanes);
      for (int i = 0; i < n * n; ++i) matrix[i] = std::sin(1.0 + i * i);
      const Op& decompose = op("symmetric_eigen", {{{"size", n}}});
      Numbers results(n * n + n + simd::maxLanes);
      const KernelArgument argument{.values = matrix.data(), .size = static_cast<std::uint32_t>(n * n)};
      decompose.block().forward(decompose, {&argument, 1}, results.data());
      double total = 0;
      for (int i = 0; i < n * n + n; ++i) total += results[i] * std::cos(i * i);
      VERIFY_NEAR(total, expected, 1e-10, std::to_string(n));
    }
  }

  void columnsThatDataSwitchesOffAreLeftOut() {
    for (const char* switches : {"[1, 0, 2]'", "[0, 0, 0]'"}) {
      const std::string program = fmt::format(R"(
        transformed data {{ matrix[5, 3] X = to_matrix(sin(linspaced_vector(15, 1, 15)), 5, 3); }}
        parameters {{ vector[3] b; }}
        model {{ target += sum(b[1] * exp(X * (b .* {}))); }})",
                                              switches);
      const model::Model model = testing::modelOf(program);
      QVERIFY2(
          model.describeGraph().find(switches[1] == '1' ? ": 15 = constant" : "combine") == std::string::npos,
          model.describeGraph().c_str());
      const Numbers point = testing::pointFor(model);
      VERIFY_SAME(testing::evaluate(model, point),
                  testing::evaluate(testing::modelOf(program, "{}", passes::Passes::none()), point), 1e-14,
                  switches);
    }
  }

  void aProcessHasOneAdjoint() {
    const std::pair<std::string, bool> likelihoods[] = {
        {"y ~ multi_normal(mu, K);", true},
        {"y ~ multi_normal_cholesky(mu, L); target += multi_normal_cholesky_lpdf(2 * mu | y, L);", true},
        {"{2 * y, mu} ~ multi_normal_cholesky(y, L);", true},
        {"y ~ normal(exp(L * (mu + y)), 1);", true},
        {"mu ~ normal(L * y, 1);", true},
        {"y ~ normal(L * diagonal(L), 1);", false},
        {"y ~ normal(L * mu, 1); y ~ multi_normal(mu, K);", false},
        {"target += -dot_self(mdivide_left_tri_low(L, y)) - 2 * sum(log(diagonal(L)));", true},
        {"y ~ multi_normal_cholesky(mu, L); target += L[2, 1];", false},
        {"y ~ multi_normal_cholesky(mu, L); target += log(L[2, 2]);", false},
        {"target += y' * square(mdivide_left_tri_low(L, y));", false},
        {"y ~ multi_student_t_cholesky(4, mu, L);", false},
        {"if (t[4] > 0) y ~ multi_normal(mu, K);", false}};
    for (const auto& [likelihood, isFused] : likelihoods) {
      const model::Model model = testing::modelOf(process(13, likelihood));
      const model::Model plain = testing::modelOf(process(13, likelihood), "{}", passes::Passes::none());
      QVERIFY2((model.describeGraph().find("cholesky") == std::string::npos) == isFused,
               model.describeGraph().c_str());
      const Numbers point = testing::pointFor(model);
      VERIFY_SAME(testing::evaluate(model, point), testing::evaluate(plain, point), 1e-12, likelihood);
      QCOMPARE(testing::evaluate(model, {0, 0, -3, 1})[0], -std::numeric_limits<double>::infinity());
    }
  }

  void threadsChangeNoBit() {
    for (const char* likelihood :
         {"y ~ multi_normal(mu, K);",
          "target += sum(L * L') + eigenvectors_sym(K[ : 120, : 120])[1, 120] ^ 2;"}) {
      const model::Model model = testing::modelOf(process(530, likelihood));
      const Numbers alone = testing::evaluate(model, testing::pointFor(model));
      QVERIFY(std::isfinite(alone[1]));
      const Team team(3);
      QVERIFY(testing::evaluate(model, testing::pointFor(model)) == alone);
    }
  }
};

}  // namespace credence::ops::dense

QTEST_GUILESS_MAIN(credence::ops::dense::DenseTest)
#include "dense_test.moc"
