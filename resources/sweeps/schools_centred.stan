// Eight schools in the centred form: the posterior of schools_prior.stan, but
// with a funnel that is hard to sample.

// The data are from D. B. Rubin (1981), "Estimation in parallel randomized
// experiments", Journal of Educational Statistics 6(4), 377-401.

data {
  int<lower=1> J;
  vector[J] y;
  vector<lower=0>[J] sigma;
  real<lower=0> tau_scale;  // how much the schools are expected to differ
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  mu ~ normal(0, 10);
  tau ~ normal(0, tau_scale);
  theta ~ normal(mu, tau);
  y ~ normal(theta, sigma);
}
generated quantities {
  vector[J] log_lik;
  for (j in 1:J) {
    log_lik[j] = normal_lpdf(y[j] | theta[j], sigma[j]);
  }
}
