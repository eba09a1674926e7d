// Regression with a Gaussian process, by its marginal likelihood.
data {
  int N;
  array[N] real x;
  vector[N] y;
}
parameters {
  vector[3] theta;
}
model {
  matrix[N, N] K = add_diag(gp_exp_quad_cov(x, exp(theta[1]), exp(theta[2])), exp(theta[3]));
  target += multi_normal_cholesky_lpdf(y | zeros_vector(N), cholesky_decompose(K));
}
