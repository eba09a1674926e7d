// Control flow, and loops whose rows depend on each other in every way.
functions {
  real shifted_lpdf(real y, real mu) {
    return normal_lupdf(y | mu + 1, 2);
  }
  void shrink_lp(real x) {
    x ~ normal(0, 3);
  }
  real tower(real x, int depth) {
    return depth == 0 ? x : sin(tower(x, depth - 1)) + x;
  }
  int first_above(array[] int values, int limit) {
    for (i in 1 : size(values)) {
      if (values[i] > limit) return i;
    }
    return 0;
  }
}
transformed data {
  int N = 60;
  array[N] int group;
  array[N] int length;
  vector[N] x;
  for (n in 1 : N) {
    group[n] = 1 + (n * n) % 7;
    length[n] = n % 3;
    x[n] = sin(n);
  }
}
parameters {
  real a;
  real<lower=0> s;
  vector[7] g;
  vector[N] v;
}
transformed parameters {
  vector[N] disjoint;
  vector[N] carried;
  vector[N] ahead = v;
  vector[7] totals = g;
  for (n in 1 : N) {
    disjoint[n] = g[group[n]] * x[n];
    disjoint[n] += a;
  }
  carried[1] = a;
  for (n in 2 : N) carried[n] = tanh(carried[n - 1]) + v[n];
  for (n in 1 : N - 1) ahead[n] = ahead[n + 1] * a;
  for (n in 1 : N) totals[group[n]] -= square(v[n]);
}
model {
  real scratch;
  real running = a;
  real doubled = 0.1;
  vector[3] parts;
  vector[7] last_in_group = g;
  int count = 0;
  int limit = 12;
  parts[3] = s;

  for (n in 1 : N) {
    scratch = disjoint[n] * s;
    parts[1] = scratch;
    if (x[n] > 0 && group[n] != 2) {
      parts[2] = carried[n];
      count += 1;
    } else {
      parts[2] = x[n] < -0.5 ? ahead[n] : 1;
    }
    running = running + log_sum_exp(parts) - a;
    shrink_lp(s);
  }
  target += scratch + parts[2] + 0.01 * running + count * a;

  for (n in 1 : N) last_in_group[group[n]] = v[n];
  for (n in 1 : 10) doubled += doubled * a / 9;
  target += dot_product(sin(last_in_group), cos(totals)) + doubled;

  for (n in 3 : N) {
    if (length[n] == 0) continue;
    vector[length[n]] window = segment(v, n - length[n], length[n]);
    window[length[n]] *= a;
    x[n] ~ shifted(sum(window));
    target += shifted_lpdf(x[n] | s);
    for (j in 1 : length[n]) target += 0.1 * g[j] * v[n - j];
  }
  for (n in 1 : N) {
    if (n > first_above(group, 4) + 9) break;
    target += tower(v[n], length[n]);
  }
  for (n in 1 : limit) {
    limit -= 1;
    target += n * a;
  }
  for (element in v) target += -0.1 * square(element);
  for (element in [[a, 2 * a], [s, 1]]) running = running / 2 + element;
  while (count > 0) {
    running = sin(running) + s;
    count = count %/% 3;
  }
  target += running + 0.001 * target();

  g[1 : 3] ~ normal(a, s) T[-9, ];
  g[4] ~ logistic(a, s) T[ , 8 + s];
  g[5 : 7] ~ cauchy(v[1 : 3], s) T[-7, 9];
}
