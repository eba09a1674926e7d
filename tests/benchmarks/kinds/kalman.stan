// A regression whose coefficients decay and drift, by the Kalman filter.
data {
  int T;
  int K;
  array[T] vector[K] x;
  vector[T] y;
}
parameters {
  vector[2 * K + 1] theta;
}
model {
  matrix[K, K] A = diag_matrix(inv_logit(theta[1:K]));
  matrix[K, K] Q = diag_matrix(exp(theta[K + 1:2 * K]));
  vector[K] m = zeros_vector(K);
  matrix[K, K] P = identity_matrix(K);
  for (t in 1:T) {
    m = A * m;
    P = A * P * A' + Q;
    vector[K] cross = P * x[t];
    real spread = dot_product(x[t], cross) + exp(theta[2 * K + 1]);
    real error = y[t] - dot_product(x[t], m);
    target += normal_lpdf(error | 0, sqrt(spread));
    m += cross * (error / spread);
    P -= cross * cross' / spread;
  }
}
