// Logistic regression
// Models whether a patient recovers from their treatment and age.
// Turns the coefficients into an odds ratio and a difference in risk.

// The data are simulated, with alpha = -0.4, beta_treated = 0.9 and
// beta_age = -0.5.

data {
  int<lower=1> N;                       // patients
  vector<lower=0, upper=1>[N] treated;  // 1 for the treatment, 0 for the control
  vector<lower=0>[N] age;               // in years
  array[N] int<lower=0, upper=1> recovered;
}
transformed data {
  vector[N] decades = (age - 50) / 10;
}
parameters {
  real alpha;         // the log odds for an untreated patient of 50
  real beta_treated;  // their change with treatment
  real beta_age;      // their change for ten more years
}
model {
  alpha ~ normal(0, 2);
  beta_treated ~ normal(0, 1.5);
  beta_age ~ normal(0, 1.5);

  recovered ~ bernoulli_logit(alpha + beta_treated * treated + beta_age * decades);
}
generated quantities {
  real odds_ratio = exp(beta_treated);
  real risk_difference;  // the average gain in the chance of recovery
  vector[N] log_lik;     // for cross-validation
  {
    vector[N] untreated = alpha + beta_age * decades;
    risk_difference = mean(inv_logit(untreated + beta_treated)
                           - inv_logit(untreated));
    for (n in 1:N) {
      log_lik[n] = bernoulli_logit_lpmf(
        recovered[n] | untreated[n] + beta_treated * treated[n]);
    }
  }
}
