// Formula: amount ~ x
// Formula: shape ~ b
// Family: gamma
// Link: inverse
// Prior: b[x] ~ normal(0, 1)
// Table: table.csv
// Incomplete rows: left out
// Written by Credence (format 1, checksum a6f4cbd4)
data {
  int<lower=1> N;  // rows
  vector<lower=0>[N] amount;
  vector[N] x;
  int<lower=1> N_b_level;  // levels of b
  array[N] int<lower=1, upper=N_b_level> b_level;
}
transformed data {
  int K = 1;  // coefficients
  row_vector[K] centres = [0.088542];  // means in the table, kept for new rows
  matrix[N, K] X;
  for (n in 1:N) {
    X[n, 1] = x[n];
    X[n] -= centres;
  }
  int K_shape = 1;  // coefficients
  row_vector[K_shape] centres_shape = [0.5];  // means in the table, kept for new rows
  matrix[N, K_shape] X_shape;
  for (n in 1:N) {
    X_shape[n, 1] = b_level[n] == 2;  // bu
    X_shape[n] -= centres_shape;
  }
}
parameters {
  vector<multiplier=0.02>[K] b;  // coefficients
  real<offset=0.32, multiplier=0.02> centred_Intercept;  // the intercept at the predictors' means
  vector[K_shape] b_shape;  // coefficients
  real centred_Intercept_shape;  // the intercept at the predictors' means
}
model {
  vector[N] mu = inv(centred_Intercept + X * b);
  vector[N] shape = exp(centred_Intercept_shape + X_shape * b_shape);

  // Priors
  b ~ normal(0, 1);
  centred_Intercept ~ normal(0.32, 0.94);
  b_shape ~ normal(0, 1.3);
  centred_Intercept_shape ~ normal(1.5, 2.5);

  // Likelihood
  amount ~ gamma(shape, shape ./ mu);
}
generated quantities {
  real Intercept = centred_Intercept - centres * b;  // where every predictor is 0
  // where every predictor is 0
  real Intercept_shape = centred_Intercept_shape - centres_shape * b_shape;
}
