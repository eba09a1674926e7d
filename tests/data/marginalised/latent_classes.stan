// The example of this name, with its integer parameters summed out in the program.
data {
  int<lower=1> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  simplex[K] share;
  ordered[K] mu;
  real<lower=0> sigma;
}
model {
  share ~ dirichlet(rep_vector(5, K));
  mu ~ normal(0, 4);
  sigma ~ lognormal(0, 0.5);
  for (n in 1:N) {
    vector[K] terms = log(share);
    for (k in 1:K) terms[k] += normal_lpdf(y[n] | mu[k], sigma);
    target += log_sum_exp(terms);
  }
}
