// Normal mixture
// Separates measurements that come from two groups when nobody recorded which is
// which. Each point's unknown group is summed out, then recovered as a probability.

// The data are simulated, with weight = 0.35, mu = (-2, 2.5) and sigma = (0.8,
// 1.2).

data {
  int<lower=1> N;
  vector[N] y;
}
parameters {
  real<lower=0, upper=1> weight;  // the share of the first group
  ordered[2] mu;                  // so that chains agree on which group is first
  vector<lower=0>[2] sigma;
}
model {
  weight ~ beta(4, 4);
  mu ~ normal(0, 3);
  // Keeps a group from shrinking onto one point or spreading over both.
  sigma ~ lognormal(0, 0.5);

  for (n in 1:N) {
    target += log_mix(weight,
                      normal_lpdf(y[n] | mu[1], sigma[1]),
                      normal_lpdf(y[n] | mu[2], sigma[2]));
  }
}
generated quantities {
  real separation = mu[2] - mu[1];
  vector[N] in_first;  // the probability that each point is in the first group
  vector[N] log_lik;   // for cross-validation
  for (n in 1:N) {
    real first = log(weight) + normal_lpdf(y[n] | mu[1], sigma[1]);
    real second = log1m(weight) + normal_lpdf(y[n] | mu[2], sigma[2]);
    log_lik[n] = log_sum_exp(first, second);
    in_first[n] = exp(first - log_lik[n]);
  }
}
