// Autoregressive time series
// Explains each value of a series by the two before it, then forecasts the next
// twelve.

// The data are simulated, with level = 10, phi = (0.9, -0.4) and sigma = 1.

data {
  int<lower=1> P;      // lags
  int<lower=P + 1> T;  // steps observed
  int<lower=1> H;      // steps to forecast
  vector[T] y;
}
parameters {
  real level;           // the value that the series returns to
  vector[P] phi;        // the weight of each earlier step
  real<lower=0> sigma;  // the size of a new shock
}
model {
  level ~ normal(10, 5);
  phi ~ normal(0, 0.5);
  sigma ~ exponential(1);

  // The first P values are taken as given. Slices shift the series by one lag at a
  // time.
  vector[T - P] expected = rep_vector(level, T - P);
  for (p in 1:P) {
    expected += phi[p] * (y[(P + 1 - p):(T - p)] - level);
  }
  y[(P + 1):T] ~ normal(expected, sigma);
}
generated quantities {
  vector[H] forecast;  // each step builds on those before, so the uncertainty grows
  {
    vector[T + H] path;
    path[1:T] = y;
    for (t in (T + 1):(T + H)) {
      real expected = level;
      for (p in 1:P) {
        expected += phi[p] * (path[t - p] - level);
      }
      path[t] = normal_rng(expected, sigma);
    }
    forecast = path[(T + 1):(T + H)];
  }
}
