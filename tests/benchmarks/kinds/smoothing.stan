// Exponential smoothing with a damped trend and errors in proportion to the level.
data {
  int T;
  vector[T] y;
}
parameters {
  vector[4] theta;
}
model {
  real alpha = inv_logit(theta[1]);
  real beta = inv_logit(theta[2]);
  real phi = inv_logit(theta[3]);
  real level = y[1];
  real trend = 0;
  vector[T] forecast;
  for (t in 1:T) {
    forecast[t] = level + phi * trend;
    real error = y[t] - forecast[t];
    level = forecast[t] + alpha * error;
    trend = phi * trend + alpha * beta * error;
  }
  target += normal_lpdf(y | forecast, exp(theta[4]) * forecast);
}
