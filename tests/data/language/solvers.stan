// Each value of `which` adds the result of one higher-order function to the target.
functions {
  vector predation(real t, vector y, vector rates) {
    return [(rates[1] - rates[2] * y[2]) * y[1], (rates[2] * y[1] - rates[3]) * y[2]]';
  }
  array[] real oldPredation(real t, array[] real y, array[] real theta, array[] real x_r, array[] int x_i) {
    return {(theta[1] - theta[2] * y[2]) * y[1] + x_r[x_i[1]] * sin(t), (theta[2] * y[1] - theta[3]) * y[2]};
  }
  vector kinetics(real t, vector y, real a, real b) {
    return [-0.04 * a * y[1] + 1e4 * y[2] * y[3], 0.04 * a * y[1] - 1e4 * y[2] * y[3] - 3e7 * b * y[2] ^ 2,
            3e7 * b * y[2] ^ 2]';
  }
  vector dosed(real t, vector y, array[] real starts, array[] real amounts, real rate) {
    real inflow = 0;
    for (k in 1:size(starts))
      if (t > starts[k]) inflow += amounts[k] * (t - starts[k]) * exp(starts[k] - t);
    return [inflow - rate * (y[1] > 1 ? sqrt(y[1]) : y[1])]';
  }
  vector linear(real t, vector y, matrix A, matrix mass) {
    return mass \ (A * y) - sum(y) * softmax(y) / 10;
  }
  real bump(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return exp(normal_lpdf(x | theta[1], theta[2])) * (1 + x_r[1] * atan(x));
  }
  real singular(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return x ^ (theta[1] - 1) * (x > 0.5 ? xc : 1 - x) ^ (theta[2] - 1);
  }
  real inner(real x, real xc, array[] real theta, array[] real x_r, array[] int x_i) {
    return exp(-theta[1] * x * theta[2]);
  }
  real nested(real x, real xc, array[] real theta, data array[] real x_r, data array[] int x_i) {
    return integrate_1d(inner, 0, 1 + x, {theta[1], x}, x_r, x_i);
  }
  vector balance(vector y, vector q, real shift) {
    return [y[1] ^ 3 + q[1] * y[1] - y[2] - shift, exp(y[2]) + q[2] * y[2] + y[1] - q[3]]';
  }
  vector oldBalance(vector y, vector theta, array[] real x_r, array[] int x_i) {
    return balance(y, theta, x_r[1]);
  }
  real part_lpmf(array[] int slice, int start, int end, vector x, real slope) {
    return poisson_log_lupmf(slice | slope * x[start:end]);
  }
  real squares(array[] vector slice, int start, int end) {
    real total = 0;
    for (x in slice) total += dot_self(x);
    return total;
  }
  vector job(vector shared, vector own, array[] real x_r, array[] int x_i) {
    return rep_vector(x_r[1] * dot_product(shared, own), x_i[1]);
  }
  real weighed(array[] vector x) {
    real total = 0;
    for (i in 1:size(x))
      for (j in 1:rows(x[i]))
        total += cos(1.3 * i + 0.4 * j * j) * x[i, j];
    return total;
  }
}
data {
  int which;
}
transformed data {
  array[4] real times = {0.3, 1, 1, 6.5};
  array[2] real x_r = {0.2, 0.4};
  array[1] int x_i = {2};
  vector[2] start = [1.5, 0.7]';
}
parameters {
  vector[3] p;
}
model {
  vector[3] q = exp(p);
  array[3] real theta = to_array_1d(q);
  if (which == 1) target += weighed(ode_rk45(predation, start, 0, times, q));
  if (which == 2) target += weighed(ode_rk45_tol(predation, q[2:3], p[1] - 1, {q[1], q[1] + 2}, 1e-11, 1e-11, 10000, q));
  if (which == 3) target += weighed(ode_bdf(predation, q[2:3], p[1] - 1, {q[1], q[1] + 2}, q));
  if (which == 4) target += weighed(ode_adams(predation, start, 0, times, q));
  if (which == 5) target += weighed(ode_ckrk_tol(predation, start, 0, times, 1e-11, 1e-11, 10000, q));
  if (which == 6) target += integrate_ode_rk45(oldPredation, theta[1:2], 0, times, theta, x_r, x_i, 1e-4, 1e-3, 500)[4];
  if (which == 7) target += integrate_ode_bdf(oldPredation, {1.0, 2}, 0, times, theta, x_r, x_i)[4];
  if (which == 8) target += weighed(ode_bdf(kinetics, [1, 0, 0]', 0, {0.4, 40, 4e3, 4e5}, q[1], q[2]));
  if (which == 9) target += weighed(ode_rk45_tol(dosed, [0]', 0, times, 1e-12, 1e-12, 100000, {0.5, 2, 4}, {5 * q[1], 1, q[2]}, q[3]));
  if (which == 10) target += weighed(ode_bdf(dosed, [0]', 0, times, {0.5, 2, 4}, {5 * q[1], 1, q[2]}, q[3]));
  if (which == 11) target += weighed(ode_rk45(linear, q, 0, times, [[-q[1], 0, 1], [q[1], -2, 0], [0, p[2], -1]], add_diag(q * q', 1)));
  if (which == 12) target += integrate_1d(bump, negative_infinity(), positive_infinity(), theta, x_r, x_i);
  if (which == 13) target += integrate_1d(bump, p[1], positive_infinity(), theta, x_r, x_i);
  if (which == 14) target += integrate_1d(bump, negative_infinity(), -q[3], theta, x_r, x_i);
  if (which == 15) target += integrate_1d(bump, -q[1], q[2], theta, x_r, x_i, 1e-10);
  if (which == 16) target += integrate_1d(singular, 0, 1, {q[1] / 2, q[2] / 2}, x_r, x_i);
  if (which == 17) target += integrate_1d(nested, 0, 2, theta, x_r, x_i);
  if (which == 18) target += weighed({solve_newton_tol(balance, start, 1e-12, 1e-12, 200, q, p[1])});
  if (which == 19) target += weighed({solve_powell(balance, 3 * start, q, 0.5)});
  if (which == 20) target += weighed({algebra_solver(oldBalance, start, q, x_r, x_i)});
  if (which == 21) target += reduce_sum(part_lpmf, {1, 0, 4}, 1, q, p[1]) + reduce_sum(part_lupmf, {2, 5, 1}, 2, q, p[2]);
  if (which == 22) target += reduce_sum_static(squares, {p, q, p .* q}, 2);
  if (which == 23) target += weighed({map_rect(job, p, {q, p, q + 1}, {{1.5}, {2.5}, {-1.0}}, {{2}, {1}, {3}})});
}
