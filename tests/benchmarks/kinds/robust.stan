// Regression with Student t errors.
data {
  int N;
  int K;
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  vector[K] beta;
  vector[2] theta;
}
model {
  target += student_t_lpdf(y | 2 + exp(theta[1]), x * beta, exp(theta[2]));
}
