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
  // Running totals make this linear in T.
  vector[T] ifEarly;
  vector[T] ifLate;
  for (t in 1:T) {
    ifEarly[t] = poisson_lpmf(events[t] | early);
    ifLate[t] = poisson_lpmf(events[t] | late);
  }
  vector[T] before = append_row(0, cumulative_sum(ifEarly - ifLate)[1:T - 1]);
  target += sum(ifLate) + log_sum_exp(before);
}
