#include "tests/support/random_program.h"

#include <map>
#include <vector>

#include "core/simd/random.h"

namespace credence::testing {
namespace {

/// A capital letter after $ stands for one of its rule's alternatives. The last of each ends the recursion.
/// A # keeps a name apart from those around it.
const std::map<char, std::vector<std::string>> grammar{
    // A real in row n.
    {'R',
     {"($R + $R)", "($R - $R)", "($R * $R)", "sin($R)", "tanh($R)", "inv_logit($R)", "log1p_exp($R)", "-$A",
      "log_sum_exp($R, $R)", "log_sum_exp([$R, $R, $R])", "(y[n] ? $R : $R)", "($R > 0.1 ? $R : $R)",
      "bend($R, $R)", "$L", "$A", "$A", "$A"}},
    {'A',
     {"a", "s", "x[n]", "y[n]", "w[n]", "g[group[n]]", "h[level[n]]", "v[n]", "t[n]", "b[2]", "2.5",
      "b[1 + y[n]]"}},
    // A predictor in row n, and for all rows.
    {'L', {"($L + $L)", "($L - $L)", "($L + $L)", "(0.5 * $L)", "($L / (2 + x[n]))", "($L * w[n])", "$M"}},
    {'M',
     {"a", "b[1] * x[n]", "w[n] * b[2]", "g[group[n]]", "h[level[n]]", "s * h[level[n]]", "X[n] * b",
      "x[n]"}},
    {'V',
     {"($V + $V)", "($V - $V)", "($V + a)", "($V .* w)", "($V / 3)", "(s * $V)", "tanh($V)", "$W", "$W"}},
    {'W', {"X * b", "g[group]", "h[level]", "b[3] * x", "w * a", "x", "t"}},
    {'D', {"s", "1.5", "(2 + w[n])", "exp(h[level[n]])", "sqrt(1 + square($A))"}},
    // A statement in row n.
    {'B',
     {"x[n] ~ normal($L, $D);", "x[n] ~ normal($L, s);", "y[n] ~ bernoulli_logit($L);", "target += $R;",
      "level[n] ~ poisson_log($R);", "total += $R;", "t[n] = $R;", "t[n] += $R;", "sums[group[n]] -= $R;",
      "{ real local = $R; target += normal_lpdf(local | $R, $D); }", "if (x[n] > 0) { $B } else { $B }",
      "if (level[n] == 2) continue; $B", "for (j in 1 : level[n]) target += h[j] * $R;",
      "if ($A < $A + 0.05) { $B } else { $B }", "if (v[n] > 0 && a < v[n]) v[n] ~ lognormal($R, s);", "$B $B",
      "target += w[n] * normal_lpdf(x[n] | $L, s);", "target += $A;"}},
    {'S',
     {"for (n in 1 : N) { $B }", "for (n in 1 : N) { $B }", "for (n in 3 : N - 2) { $B }",
      "x ~ normal($V, s);", "$V ~ normal($V, exp(h[level]));", "y ~ bernoulli_logit($V);", "t = $V;",
      "total += log_sum_exp($V);", "x[2 : N] ~ normal(($V)[1 : N - 1], 2);",
      "for (n in 2 : N) t[n] = $M - 0.5 * a * t[n - 1];",
      "for (n in 2 : N) t[n] = (t[n - 1] + $M) / (2 + s) * x[n];",
      "for (n in 2 : N) t[n] = sin(t[n - 1]) + $R;",
      "for (n in 3 : N) t[n] = a * t[n - 1] - b[1] * t[n - 2] + x[n];",
      "t[1] = s; for (n in 2 : N) t[n] = sqrt(s + square($M) + 0.5 * square(t[n - 1])); x ~ normal(a, t);"}},
    // Arithmetic in row n, and statements of it, whose every bit the program decides.
    {'E',
     {"($E + $E)", "($E - $E)", "($E / 3)", "($E / a)", "($E / (2 + x[n]))", "(0.7 * $E)", "($E * w[n])",
      "$F"}},
    {'F', {"a", "b[1] * x[n]", "g[group[n]]", "v[n]", "log(exp(a))", "0.1"}},
    {'Q',
     {"for (n in 1 : N) t[n] += $E;", "for (n in 1 : N) total += $E;", "for (n in 1 : N) t[group[n]] += $E;",
      "for (n in 1 : N) if (y[n]) total = total + $E - $E; else total -= $E;",
      "for (n in 2 : N) t[n] = (t[n - 1] + $F) / 3 * x[n] + $F;",
      "for (n in 2 : N) t[n] = $F - 0.5 * t[n - 1] * a + $F;",
      "for (n in 2 : N) t[n] = sqrt(0.1 + 0.3 * square(t[n - 1]));",
      "t = t / 10 + b[2] * x - (g[group] - a) * 0.3;", "t /= a;", "total += sum(a * t);"}},
    // A real, an index from 1 to 9, a condition and a statement, in step n of a recurrence.
    {'G',
     {"($G + $G)", "($G - 0.5 * $G)", "($G * tanh($G))", "sin($G)", "inv_logit($G)", "log_sum_exp(m + $G)",
      "fmax($G, $G + 0.1)", "($G / (1 + square($G)))", "($C ? $G : $G)", "bend($G, $G)", "series($G)",
      "lgamma(2 + abs($G))", "$H", "$H", "$H"}},
    {'H',
     {"a", "b", "x[n]", "t[n - 1]", "v[n]", "sums[$I]", "m[1 + y[n]]", "P[2, 1 + k % 3]",
      "mean(t[n - 2 : n])", "k", "dot_product(X[n], m)", "(m * n)[level[n]] / n", "sum(v[{n, $I}])",
      "segment(v, n - 1, 2)[1 + y[n]]", "log_sum_exp(sums[1 : $I])", "sum(sin(tail(t, k)) .* (b - x[1 : k]))",
      "dot_product(P[k % 3 + 1, 2 : k % 4], segment(m, 1, max(0, k % 4 - 1)))", "0.3", "p[3]"}},
    {'I', {"k", "group[n]", "1 + (n + k) % 9", "2", "10 - k", "1 + (t[n - 1] > 0.01)"}},
    {'C',
     {"y[n]", "($C && $C)", "($C || !($C))", "(k < 9 && sums[k + 1] > 0.01)", "n % 3 == 0", "k > 4",
      "$H < $H + 0.0123"}},
    {'K',
     {"a = 0.7 * tanh($G);",
      "b = 0.5 * b + sin($G);",
      "t[n] = sin($G);",
      "t[n] += 0.2 * sin($G);",
      "sums[$I] -= 0.1 * sin($G);",
      "k = $I;",
      "{ real old# = a; a = b; $K b = 0.5 * old#; }",
      "if ($C) { $K } else { $K }",
      "if ($C) { $K $K }",
      "if ($C) { $K continue; }",
      "if (n > 12 && $C) break;",
      "for (j# in 1 : level[n]) { a *= 0.9; $K }",
      "for (j in 1 : 2) { m[j] = sin(m[j + 1] + $G); }",
      "for (e in m * 1) { if (e > 0.3) break; b += 0.1 * e; }",
      "{ real r = 1 + abs(a); while (r > 0.31) { r *= 0.6; b += 0.1 * r; } }",
      "m = tanh(P * m + $G);",
      "P = 0.3 * (P * P') / (1 + sum(square(P))) + diag_matrix(1 + square(m));",
      "m = tanh(cholesky_decompose(P * P' + identity_matrix(3)) * m);",
      "m = tanh((P + 9 * identity_matrix(3)) \\ m + $G);",
      "P[ : , 1 + y[n]] = sin(m);",
      "{ vector[41] z = rep_vector(0.2, 41); z[$I] += b; a = sin(z[k] + z[41] + mean(z[2 : k + 1])); }",
      "{ vector[40] z = rep_vector(a, 40); z[$I] = b; a = sin(z[k] + z[n % 40 + 1]); }",
      "{ vector[N] z = t; t[n] = a; b = sin(z[n] + z[k]); }",
      "{ vector[9] z = sums * a; b = sin(z[k]); }",
      "if ($C) a = sin(ode_rk45_tol(decay, [a]', 0, {0.5}, 1e-12, 1e-12, 9999, sin(b))[1, 1]);",
      "total += normal_lpdf($G | $G, 2 + sin(a));",
      "total += poisson_lpmf(k | exp(a));",
      "$K $K",
      "total += $H;"}},
    // The steps of series s, and what it leaves behind.
    {'N',
     {"for (n in 3 : 20) {", "for (n in 3 : 21 - s * s % 19) {", "for (n in 3 + s % 4 : 22) {",
      "for (i in 1 : 18 - s % 5) { int n = 3 + (i + start) % 38;", "if (s % 5 != 3) for (n in 3 : 22 - s) {",
      "int n = 2; while (n < 18 + s % 3 + 2 * (p[s] > 0)) { n += 1;"}},
    {'O',
     {"if (a > 0.01) continue; out[s] = b;", "out[s] = a; out[s] += sin(b * out[s]);",
      "out[1 + s % 3] += a * b;", "for (j in 1 : 3) wide[s, j] = m[j] * wide[s, 4 - j];",
      "if (y[s]) wide[s] = sin(m');",
      "scratch = rep_vector(0, 40); scratch[k] = a; scratch[start % 40 + 1] += b; out[s] = sum(scratch);",
      "for (j in 1 : 1 + s % 3) scratch[j] = a * j; total -= scratch[1 + s % 3];",
      "out[s] = a * tgamma(1 + x[s] / 2) + lgamma(3 + s) * b + pow(2 + x[s], a) + log1p(s) + expm1(b);",
      "if (y[s]) out[s] = gamma_lcdf(2 | 1 + abs(a), 2) + owens_t(x[s], 0.5); else total += owens_t(b, a);",
      "out[s] = out[max(1, s - 1)] * a;", "if (a > 0.01) scratch[1] = b; total += sin(scratch[1]);",
      "$O $O"}},
    // Ways to see a bit of t, which should equal `known`.
    {'J',
     {"target += t[n] == known[n];", "if (t[n] < known[n] || t[n] > known[n]) target += 1;",
      "target += floor(t[n] - known[n]) - ceil(t[n] - known[n]);",
      "target += step(t[n] - known[n]) + step(known[n] - t[n]);",
      "target += b[1 + int_step(abs(t[n] - known[n]))];",
      "target += 1e-9 * (sqrt(t[n] - known[n]) + sqrt(known[n] - t[n]));",
      "0 ~ bernoulli(t[n] - known[n]); 0 ~ bernoulli(known[n] - t[n]);"}}};

const std::string data = R"(
  vector[N] x, w;
  matrix[N, 3] X;
  array[N] int y, group, level;
  // Whole vectors, since the last bit of a function may differ between its scalar and vector forms.
  x = sin(linspaced_vector(N, 3, 3 * N));
  vector[11] waves = cos(linspaced_vector(11, 0, 10));
  for (n in 1 : N) {
    w[n] = 0.5 * (n % 2) + 0.25;
    X[n] = [1, n % 3, waves[1 + n % 11]];
    y[n] = n % 5 < 2;
    group[n] = 1 + (n * n + n %/% 4) % 9;
    level[n] = 1 + n * 3 %/% (N + 1);
  })";

const std::string loopFunctions = R"(
  real bend(real p, real q) {
    if (p > 0.02) {
      if (p > q + 0.05) return p - q;
    }
    return sin(p * q);
  }
  real series(real z) {
    real sum = 0;
    for (j in 1 : 30) {
      real term = sin(z) ^ 2 / (j * j);
      if (term < 0.0311) return sum;
      sum += term;
    }
    reject("too long");
  }
  vector decay(real time, vector state, real rate) { return -rate * state; })";

std::string expand(const std::string& text, simd::Random& random, int depth) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '$') {
      result += text[i] == '#' ? std::to_string(depth) : std::string(1, text[i]);
      continue;
    }
    const std::vector<std::string>& choices = grammar.at(text[++i]);
    const bool isRecursive = choices.back().find('$') != std::string::npos;
    result += expand(depth > 4 && isRecursive ? choices.back() : choices[random.bits() % choices.size()],
                     random, depth + 1);
  }
  return result;
}

}  // namespace

std::string randomProgram(std::uint64_t seed) {
  simd::Random random(seed);
  const std::vector<int> sizes{5, 13, 40, 67, 300};
  return expand(R"(
functions {
  real bend(real p, real q) {
    if (p > q + 0.05) return p - q;
    else return sin(p * q);
  }
}
transformed data {
  int N = )" + std::to_string(sizes[random.bits() % sizes.size()]) +
                    ";" + data + R"(
}
parameters {
  real a;
  real<lower=0> s;
  vector[3] b, h;
  vector[9] g;
  vector[N] v;
}
model {
  vector[N] t = v;
  vector[9] sums = g;
  real total = 0;
  $S
  $S
  $S
  target += 0.1 * total + sum(sin(0.1 * sums)) + dot_product(x, sin(t));
})",
                random, 0);
}

std::string randomTies(std::uint64_t seed) {
  simd::Random random(seed);
  return expand(R"(
functions {
  vector f(vector p, vector x, vector w, array[] int y, array[] int group) {
    int N = rows(x);
    real a = p[1], total = p[2];
    vector[3] b = p[3 : 5];
    vector[9] g = p[6 : 14];
    vector[N] v = p[15 : ], t = v;
    $Q
    $Q
    return t + total;
  }
}
data { vector[54] point; }
transformed data {
  int N = 40;)" + data +
                    R"(
  vector[N] known = f(point, x, w, y, group);
}
parameters { vector[54] p; }
model {
  vector[3] b = p[3 : 5];
  vector[N] t = f(p, x, w, y, group);
  x ~ normal(t, 100);
  for (n in 1 : N) { $J }
}
generated quantities { vector[N] t = f(p, x, w, y, group); })",
                random, 0);
}

std::string randomLoops(std::uint64_t seed) {
  simd::Random random(seed);
  return expand(R"(functions {)" + loopFunctions + R"(
  vector f(vector p, vector x, matrix X, array[] int y, array[] int group, array[] int level) {
    int N = rows(x), k = 1;
    real a = p[1], b = p[2], total = 0;
    vector[3] m = p[3 : 5];
    matrix[3, 3] P = to_matrix(p[6 : 14], 3, 3);
    vector[9] sums = p[6 : 14];
    vector[N] v = p[15 : ], t = v;
    for (n in 3 : N) { $K $K $K $K a = sin(a + x[n] * b); }
    return append_row(append_row(t, sums), [a, b, total, k, sum(m), sum(P)]');
  }
}
data { int repeats; }
transformed data {
  int N = 40;)" + data +
                    R"(
  vector[N + 15] known;
  for (again in 1 : repeats) known = f(sin(linspaced_vector(N + 14, 1, 90)), x, X, y, group, level);
}
parameters { vector[N + 14] p; }
model { target += dot_product(cos(linspaced_vector(N + 15, 1, 70)), f(p, x, X, y, group, level)); }
generated quantities { vector[N + 15] fromData = known, fromPoint = f(p, x, X, y, group, level); })",
                random, 0);
}

std::string randomSeries(std::uint64_t seed) {
  simd::Random random(seed);
  const std::vector<int> counts{3, 9, 17};
  const std::string state = "int k; real a, b; vector[3] m; matrix[3, 3] P; vector[9] sums; vector[N] t;";
  const bool isOutside = random.bits() % 2 == 0;
  return expand("functions {" + loopFunctions + R"(
  vector f(int S, vector p, vector x, matrix X, array[] int y, array[] int group, array[] int level) {
    int N = rows(x), start = 0;
    real total = p[1];
    vector[N] v = p[15 : ], scratch = v;
    vector[S] out = p[1 : S];
    matrix[S, 3] wide = to_matrix(p[1 : 3 * S], S, 3);)" +
                    (isOutside ? state : "") + "for (s in 1 : S) {" + (isOutside ? "" : state) + R"(
      k = 1 + s % 9; a = p[s]; b = p[2] * x[s]; m = p[s : s + 2]; P = to_matrix(p[6 : 14], 3, 3);
      sums = p[6 : 14]; t = v;
      start += level[s];
      b += 0.1 * p[1 + (a > 0)];
      $N $K $K a = sin(a + x[n] * b); }
      total += a + b + k + sum(m) + sum(P) + sum(sums) + t[4] + t[s];
      $O
    }
    return append_row(append_row(out, to_vector(wide)), [total, start, sum(scratch))" +
                    (isOutside ? " + a + sum(t)" : "") + R"(]');
  }
}
transformed data {
  int N = 40, S = )" +
                    std::to_string(counts[random.bits() % counts.size()]) + ";" + data + R"(
}
parameters { vector[N + 14] p; }
model { target += dot_product(cos(linspaced_vector(4 * S + 3, 1, 70)), f(S, p, x, X, y, group, level)); }
generated quantities { vector[4 * S + 3] all = f(S, p, x, X, y, group, level); })",
                random, 0);
}

}  // namespace credence::testing
