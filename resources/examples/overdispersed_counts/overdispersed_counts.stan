// Overdispersed counts
// A negative binomial regression of insects caught in traps that stood for
// different times. It allows more spread than a Poisson model would.

// The data are simulated, with alpha = 0.5, beta = 0.7 and phi = 3.

data {
  int<lower=1> N;           // traps
  vector<lower=0>[N] days;  // how long each stood
  vector[N] moisture;       // of the soil, standardised
  array[N] int<lower=0> caught;
}
transformed data {
  // Twice the days should catch twice the insects, so this term has no coefficient.
  vector[N] log_days = log(days);
}
parameters {
  real alpha;         // the log of the daily catch at average moisture
  real beta;          // its change for one unit of moisture
  real<lower=0> phi;  // a count with mean m has variance m + m^2 / phi
}
model {
  alpha ~ normal(0, 2);
  beta ~ normal(0, 1);
  phi ~ gamma(2, 0.1);

  caught ~ neg_binomial_2_log(log_days + alpha + beta * moisture, phi);
}
generated quantities {
  real rate_ratio = exp(beta);
  array[N] int caught_rep;  // a data set from the fitted model
  int empty_traps_rep = 0;  // compare with the number of zeros in the data
  vector[N] log_lik;        // for cross-validation
  for (n in 1:N) {
    real log_mean = log_days[n] + alpha + beta * moisture[n];
    caught_rep[n] = neg_binomial_2_log_rng(log_mean, phi);
    empty_traps_rep += caught_rep[n] == 0;
    log_lik[n] = neg_binomial_2_log_lpmf(caught[n] | log_mean, phi);
  }
}
