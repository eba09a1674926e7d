// Mixture with labels
// Sorts measurements into three groups, with each one's group as an integer parameter.

// The data are simulated, with share = (0.3, 0.5, 0.2), mu = (-3, 0.5, 4) and sigma = 0.9.
// Integer parameters extend Stan: Credence sums them out, and CmdStan will not run this.

data {
  int<lower=1> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  simplex[K] share;
  ordered[K] mu;  // ordered, so that chains agree on which group is which
  real<lower=0> sigma;
  array[N] int<lower=1, upper=K> z;
}
model {
  share ~ dirichlet(rep_vector(5, K));
  mu ~ normal(0, 4);
  sigma ~ lognormal(0, 0.5);

  for (n in 1:N) {
    z[n] ~ categorical(share);
    y[n] ~ normal(mu[z[n]], sigma);
  }
}
generated quantities {
  array[K] int members = rep_array(0, K);
  for (n in 1:N) members[z[n]] += 1;
}
