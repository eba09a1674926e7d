// Dose and response
// Fits a curve that levels off, written as a function of the program's own.
// Finds the dose that gives nine tenths of the full effect.

// The data are simulated, with baseline = 5, full_effect = 20, half_dose = 12,
// steepness = 1.5 and sigma = 1.5.

functions {
  // The share of the full effect at a dose: the Hill equation.
  real hill(real dose, real half_dose, real steepness) {
    return inv_logit(steepness * (log(dose) - log(half_dose)));
  }
}
data {
  int<lower=1> N;
  vector<lower=0>[N] dose;  // in mg, above zero
  vector[N] response;
}
parameters {
  real baseline;            // the response with no dose
  real full_effect;         // what a very large dose adds
  real<lower=0> half_dose;  // the dose that gives half of that
  real<lower=0> steepness;
  real<lower=0> sigma;
}
model {
  baseline ~ normal(0, 10);
  full_effect ~ normal(20, 10);
  half_dose ~ lognormal(log(10), 1);
  steepness ~ lognormal(0, 0.5);
  sigma ~ exponential(0.5);

  for (n in 1:N) {
    response[n] ~ normal(
      baseline + full_effect * hill(dose[n], half_dose, steepness), sigma);
  }
}
generated quantities {
  real dose_90 = half_dose * pow(9, 1 / steepness);
  vector[N] response_rep;  // a data set from the fitted model
  for (n in 1:N) {
    real mu = baseline + full_effect * hill(dose[n], half_dose, steepness);
    response_rep[n] = normal_rng(mu, sigma);
  }
}
