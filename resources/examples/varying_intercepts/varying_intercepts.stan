// Varying intercepts
// A hierarchical regression of pupils' scores on hours of study, with a baseline
// for each class. Small classes borrow strength from the others.

// The data are simulated, with mu = 50, tau = 6, beta = 2 and sigma = 5.

data {
  int<lower=1> N;                        // pupils
  int<lower=1> J;                        // classes
  array[N] int<lower=1, upper=J> group;  // each pupil's class
  vector[N] hours;
  vector[N] score;
}
transformed data {
  // Centring makes the intercepts nearly independent of the slope.
  vector[N] extra_hours = hours - mean(hours);
}
parameters {
  real mu;              // the mean of the classes' baselines
  real<lower=0> tau;    // the spread between classes
  vector[J] alpha;      // each class's score at the average hours
  real beta;            // points for one more hour
  real<lower=0> sigma;  // the spread within a class
}
model {
  mu ~ normal(50, 20);
  tau ~ normal(0, 10);
  beta ~ normal(0, 5);
  sigma ~ normal(0, 10);

  // The data say much about each class, so this centred form samples well.
  // See the eight schools example for when they say little.
  alpha ~ normal(mu, tau);
  for (n in 1:N) {
    score[n] ~ normal(alpha[group[n]] + beta * extra_hours[n], sigma);
  }
}
generated quantities {
  // The share of the unexplained variance that lies between classes.
  real between_share = square(tau) / (square(tau) + square(sigma));
  real alpha_new = normal_rng(mu, tau);  // the baseline of a class not yet seen
  vector[N] log_lik;                     // for cross-validation
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(
      score[n] | alpha[group[n]] + beta * extra_hours[n], sigma);
  }
}
