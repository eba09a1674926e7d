// The example of this name, with its integer parameters summed out in the program.
data {
  int<lower=1> T;
  int<lower=1> K;
  vector[T] y;
}
parameters {
  array[K] simplex[K] transition;
  ordered[K] mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 3);
  sigma ~ lognormal(0, 0.5);
  vector[K] forward;
  for (k in 1:K) forward[k] = normal_lpdf(y[1] | mu[k], sigma);
  for (t in 2:T) {
    vector[K] before = forward;
    for (k in 1:K) {
      vector[K] paths;
      for (j in 1:K) paths[j] = before[j] + log(transition[j, k]);
      forward[k] = log_sum_exp(paths) + normal_lpdf(y[t] | mu[k], sigma);
    }
  }
  target += log_sum_exp(forward);
}
