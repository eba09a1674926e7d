data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> site;
  vector[N] y;
  real<lower=0> scale;
}
parameters {
  vector[J] level;
}
model {
  level ~ normal(0, scale);
  y ~ normal(level[site], 1);
}
