// The example of this name, with its integer parameters summed out in the program.
data {
  int<lower=2> T;
  array[T] int<lower=0> events;
}
parameters {
  real<lower=0> early;
  real<lower=0> late;
}
model {
  early ~ exponential(0.5);
  late ~ exponential(0.5);
  vector[T] terms = rep_vector(0, T);
  for (change in 1:T) {
    for (t in 1:T) terms[change] += poisson_lpmf(events[t] | t < change ? early : late);
  }
  target += log_sum_exp(terms);
}
