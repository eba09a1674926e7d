// Change point
// Finds the period in which the rate of some event changed.

// The data are simulated, with a rate of 3.2 that falls to 1.1 in period 38.
// Integer parameters extend Stan: Credence sums them out, and CmdStan will not run this.

data {
  int<lower=2> T;
  array[T] int<lower=0> events;
}
parameters {
  real<lower=0> early;
  real<lower=0> late;
  int<lower=1, upper=T> change;  // the first period with the late rate
}
model {
  early ~ exponential(0.5);
  late ~ exponential(0.5);

  for (t in 1:T) events[t] ~ poisson(t < change ? early : late);
}
generated quantities {
  vector[T] rate;
  for (t in 1:T) rate[t] = t < change ? early : late;
}
