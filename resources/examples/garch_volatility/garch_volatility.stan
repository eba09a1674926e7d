// Changing volatility
// A GARCH(1,1) model of daily returns, in which a large move makes the next days
// more volatile.

// The data are simulated, with mu = 0.05, typical = 1, persistence = 0.85 and
// reaction = 0.25.

data {
  int<lower=2> T;
  vector[T] y;  // returns, in per cent
}
parameters {
  real mu;                             // the mean return
  real<lower=0> typical;               // the volatility in the long run
  real<lower=0, upper=1> persistence;  // how much variance carries on to tomorrow
  real<lower=0, upper=1> reaction;     // the share of that from today's move
}
transformed parameters {
  // The last element is the forecast for the day after the data end.
  vector[T + 1] volatility;
  volatility[1] = typical;
  for (t in 1:T) {
    real recent = reaction * square(y[t] - mu)
                  + (1 - reaction) * square(volatility[t]);
    volatility[t + 1] = sqrt((1 - persistence) * square(typical)
                             + persistence * recent);
  }
}
model {
  mu ~ normal(0, 1);
  typical ~ lognormal(0, 0.5);
  persistence ~ beta(8, 2);
  reaction ~ beta(2, 4);

  y ~ normal(mu, volatility[1:T]);
}
generated quantities {
  real half_life = log(0.5) / log(persistence);  // days for a shock to halve
  real y_next = normal_rng(mu, volatility[T + 1]);
}
