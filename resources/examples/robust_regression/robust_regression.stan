// Robust regression
// Fits a line through data with outliers, which Student's t noise keeps from
// pulling on it.

// The data are simulated, with alpha = 1, beta = 2, sigma = 0.5 and nu = 3.

data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real alpha;
  real beta;
  real<lower=0> sigma;  // the scale of the noise
  real<lower=1> nu;     // small for heavy tails; nearly normal above 30
}
model {
  alpha ~ normal(0, 5);
  beta ~ normal(0, 5);
  sigma ~ exponential(1);
  nu ~ gamma(2, 0.1);

  y ~ student_t(nu, alpha + beta * x, sigma);
}
generated quantities {
  vector[N] influence;  // each point's weight: about 1, or near 0 for an outlier
  vector[N] log_lik;    // for cross-validation
  for (n in 1:N) {
    real mu = alpha + beta * x[n];
    influence[n] = (nu + 1) / (nu + square((y[n] - mu) / sigma));
    log_lik[n] = student_t_lpdf(y[n] | nu, mu, sigma);
  }
}
