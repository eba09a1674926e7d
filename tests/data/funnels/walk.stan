// A centred random walk, seen through noise that may explain all of its movement.
data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[T] x;
}
model {
  tau ~ normal(0, 1);
  sigma ~ normal(0, 2);
  x[1] ~ normal(0, 5);
  for (t in 2:T) x[t] ~ normal(x[t - 1], tau);
  y ~ normal(x, sigma);
}
