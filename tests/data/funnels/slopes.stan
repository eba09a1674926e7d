// Centred, correlated intercepts and slopes, of groups that are all seen at the same x.
data {
  int J;
  int N;
  vector[N] x;
  array[J] vector[N] y;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] tau;
  corr_matrix[2] Omega;
  real<lower=0> sigma;
  array[J] vector[2] b;
}
model {
  tau ~ normal(0, 1);
  Omega ~ lkj_corr(2);
  sigma ~ normal(0, 2);
  target += multi_normal_lpdf(b | mu, quad_form_diag(Omega, tau));
  for (j in 1:J) y[j] ~ normal(b[j, 1] + b[j, 2] * x, sigma);
}
