// Linear regression
// Predicts a continuous outcome from three predictors with normal noise.
// A good first model: it has the blocks that most programs need.

// The data are simulated, with alpha = 2, beta = (1.5, -0.8, 0) and sigma = 1.2.

data {
  int<lower=1> N;  // observations
  int<lower=1> K;  // predictors
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  real alpha;           // the outcome when every predictor is zero
  vector[K] beta;       // its change for one unit of each predictor
  real<lower=0> sigma;  // the spread of the noise
}
model {
  // Weak priors, for predictors and an outcome on a scale of about 1.
  alpha ~ normal(0, 5);
  beta ~ normal(0, 2.5);
  sigma ~ exponential(0.5);

  y ~ normal(alpha + x * beta, sigma);
}
generated quantities {
  real r_squared;     // the share of the variance that the predictors explain
  vector[N] y_rep;    // a data set from the fitted model, to compare with y
  vector[N] log_lik;  // for cross-validation
  {
    vector[N] mu = alpha + x * beta;
    r_squared = variance(mu) / (variance(mu) + square(sigma));
    for (n in 1:N) {
      y_rep[n] = normal_rng(mu[n], sigma);
      log_lik[n] = normal_lpdf(y[n] | mu[n], sigma);
    }
  }
}
