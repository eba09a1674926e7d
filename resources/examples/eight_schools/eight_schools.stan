// Eight schools
// Pools eight noisy estimates of what coaching adds to a test score.
// The classic small hierarchical model, in the non-centred form that samples well.

// The data are from D. B. Rubin (1981), "Estimation in parallel randomized
// experiments", Journal of Educational Statistics 6(4), 377-401.

data {
  int<lower=1> J;            // schools
  vector[J] y;               // the effect that each school's experiment estimated
  vector<lower=0>[J] sigma;  // its standard error
}
parameters {
  real mu;            // the mean effect over schools
  real<lower=0> tau;  // how much schools differ
  vector[J] z;        // each school's distance from the mean, in units of tau
}
transformed parameters {
  // Sampling theta itself would make a funnel, whose neck at small tau causes
  // divergences.
  vector[J] theta = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);  // half-normal, since tau is positive
  z ~ std_normal();

  y ~ normal(theta, sigma);
}
generated quantities {
  real theta_new = normal_rng(mu, tau);  // the effect in a ninth school
  vector[J] log_lik;                     // for cross-validation
  for (j in 1:J) {
    log_lik[j] = normal_lpdf(y[j] | theta[j], sigma[j]);
  }
}
