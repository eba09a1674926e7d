// Hidden Markov model
// Follows a series that switches between regimes, and says which one it was in at each time.

// The data are simulated, with mu = (-1, 1.5), sigma = 0.8 and chances of staying of 0.93 and 0.88.
// Integer parameters extend Stan: Credence sums them out, and CmdStan will not run this.

data {
  int<lower=1> T;
  int<lower=1> K;
  vector[T] y;
}
parameters {
  array[K] simplex[K] transition;
  ordered[K] mu;
  real<lower=0> sigma;
  array[T] int<lower=1, upper=K> regime;
}
model {
  mu ~ normal(0, 3);
  sigma ~ lognormal(0, 0.5);

  for (t in 2:T) regime[t] ~ categorical(transition[regime[t - 1]]);
  y ~ normal(mu[regime], sigma);
}
generated quantities {
  int switches = 0;
  for (t in 2:T) switches += regime[t] != regime[t - 1];
}
