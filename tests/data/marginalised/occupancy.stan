// The example of this name, with its integer parameters summed out in the program.
data {
  int<lower=1> S;
  int<lower=1> visits;
  vector[S] cover;
  array[S] int<lower=0, upper=visits> sightings;
}
parameters {
  real alpha;
  real beta;
  real<lower=0, upper=1> detection;
}
model {
  alpha ~ normal(0, 1.5);
  beta ~ normal(0, 1.5);
  for (s in 1:S) {
    real odds = alpha + beta * cover[s];
    real present = log_inv_logit(odds) + binomial_lpmf(sightings[s] | visits, detection);
    target += sightings[s] > 0 ? present : log_sum_exp(present, log1m_inv_logit(odds));
  }
}
