// An ODE for each patient: absorption of a dose, and elimination that saturates.
functions {
  vector change(real t, vector amount, vector rate) {
    real absorbed = rate[1] * amount[1];
    return [-absorbed, absorbed - rate[2] * amount[2] / (rate[3] + amount[2])]';
  }
}
data {
  int P;
  int T;
  array[T] real times;
  array[P] vector[T] y;
}
parameters {
  array[P] vector[3] theta;
}
model {
  for (p in 1:P) {
    array[T] vector[2] amount = ode_rk45(change, [10, 0]', 0, times, exp(theta[p]));
    target += normal_lpdf(y[p] | amount[:, 2], 1);
  }
}
