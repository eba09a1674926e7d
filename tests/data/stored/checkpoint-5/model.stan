// Three funnels with one scale, which keeps its prior.
parameters {
  real v;
  vector[4] x;
  vector[3] w;
  sum_to_zero_vector[4] z;
}
model {
  v ~ normal(0, 0.5);
  x ~ normal(0, exp(v));
  w ~ double_exponential(0, exp(v));
  z ~ normal(0, exp(v));
  target += v;
}
