// A hidden Markov model whose transitions depend on a covariate.
data {
  int T;
  int K;
  vector[T] x;
  vector[T] y;
}
parameters {
  array[K] vector[K] a;
  array[K] vector[K] b;
  vector[K] mu;
  real log_sigma;
}
model {
  vector[K] alpha = rep_vector(-log(K), K);
  for (t in 1:T) {
    matrix[K, K] paths;
    for (j in 1:K) paths[:, j] = alpha[j] + log_softmax(a[j] + b[j] * x[t]);
    for (k in 1:K) alpha[k] = log_sum_exp(paths[k]) + normal_lpdf(y[t] | mu[k], exp(log_sigma));
  }
  target += log_sum_exp(alpha);
}
