data {
  vector[256] x;
  array[256] int y;
}
parameters {
  real b;
}
model {
  y ~ bernoulli_logit(b * x);
}
