// Every distribution, with all of its constants.
transformed data {
  array[5] int n = {0, 3, 1, 7, 2};
  array[5] int z = {0, 1, 1, 0, 1};
  array[5] int k = {1, 3, 2, 4, 3};
  matrix[5, 2] X = [[1, -2], [0.5, 1], [-1, 0.2], [0.3, 0.4], [2, -1]];
}
parameters {
  vector[5] y;
  vector<lower=0>[5] q;
  vector<lower=0, upper=1>[5] f;
  real m;
  real<lower=0> s;
  real<lower=0> t;
  vector[2] b;
  simplex[5] chances;
  ordered[3] cuts;
  array[2] vector[3] points;
  cov_matrix[3] S;
  corr_matrix[3] R;
  cholesky_factor_corr[4] L;
}
model {
  target += normal_lpdf(y | m, q) + std_normal_lpdf(y) + lognormal_lpdf(q | y, s) + skew_normal_lpdf(y | m, s, t);
  target += student_t_lpdf(y | t, m, s) + cauchy_lpdf(y | m, s) + double_exponential_lpdf(y | m, s);
  target += logistic_lpdf(y | m, s) + gumbel_lpdf(y | m, s) + exponential_lpdf(q | s) + gamma_lpdf(q | s, t);
  target += inv_gamma_lpdf(q | s, t) + chi_square_lpdf(q | t) + weibull_lpdf(q | s, t) + pareto_lpdf(q + s | s, t);
  target += beta_lpdf(f | s, t) + uniform_lpdf(f | -s, 1 + t);

  target += normal_lcdf(y | m, s) + normal_lccdf(y | m, t) + lognormal_lcdf(q | m, s) + lognormal_lccdf(q | m, t);
  target += student_t_lcdf(y | 3, m, s) + student_t_lccdf(y | 4, m, t) + cauchy_lcdf(y | m, s) + cauchy_lccdf(y | m, t);
  target += double_exponential_lcdf(y | m, s) + double_exponential_lccdf(y | m, t) + logistic_lcdf(y | m, s);
  target += logistic_lccdf(y | m, t) + gumbel_lcdf(y | m, s) + gumbel_lccdf(y | m, t) + exponential_lcdf(q | s);
  target += exponential_lccdf(q | t) + weibull_lcdf(q | s, t) + weibull_lccdf(q | t, s) + pareto_lcdf(q + s | s, t);
  target += pareto_lccdf(q + t | t, s) + uniform_lcdf(f | -s, 1 + t) + uniform_lccdf(f | -t, 1 + s) + logistic_cdf(y | m, s);

  target += bernoulli_lpmf(z | f) + bernoulli_lpmf(z | f[1]) + bernoulli_logit_lpmf(z | y) + binomial_lpmf(n | 7, f);
  target += binomial_logit_lpmf(n | 9, y) + beta_binomial_lpmf(n | 8, s, q) + poisson_lpmf(n | q) + poisson_log_lpmf(n | y);
  target += neg_binomial_lpmf(n | s, q) + neg_binomial_2_lpmf(n | q, t) + neg_binomial_2_log_lpmf(n | y, t);
  target += categorical_lpmf(k | chances) + categorical_logit_lpmf(k | y) + multinomial_lpmf(n | chances);
  target += ordered_logistic_lpmf(k | y, cuts) + ordered_logistic_lpmf(2 | m, cuts) + dirichlet_lpdf(chances | q);
  target += normal_id_glm_lpdf(y | X, m, b, s) + bernoulli_logit_glm_lpmf(z | X, y, b);
  target += poisson_log_glm_lpmf(n | X, m, b) + neg_binomial_2_log_glm_lpmf(n | X, m, b, t);

  target += multi_normal_lpdf(points | y[1 : 3], S) + multi_normal_cholesky_lpdf(y[1 : 4] | q[1 : 4], s * L);
  target += lkj_corr_lpdf(R | t) + lkj_corr_cholesky_lpdf(L | s);
}
