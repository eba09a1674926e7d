// Site occupancy
// Estimates where a species lives when a visit to an occupied site can miss it.

// The data are simulated, with alpha = 0.3, beta = 1.2 and detection = 0.35.
// Integer parameters extend Stan: Credence sums them out, and CmdStan will not run this.

data {
  int<lower=1> S;
  int<lower=1> visits;
  vector[S] cover;  // of forest, standardised
  array[S] int<lower=0, upper=visits> sightings;
}
parameters {
  real alpha;
  real beta;
  real<lower=0, upper=1> detection;
  array[S] int<lower=0, upper=1> occupied;
}
model {
  alpha ~ normal(0, 1.5);
  beta ~ normal(0, 1.5);

  occupied ~ bernoulli_logit(alpha + beta * cover);
  for (s in 1:S) sightings[s] ~ binomial(visits, occupied[s] * detection);
}
generated quantities {
  int sites_occupied = sum(occupied);
}
