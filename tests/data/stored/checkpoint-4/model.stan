// Neal's funnel with bounds, beside a parameter that is wider than its gradients say.
parameters {
  real v;
  real w;
  vector<lower=-1000, upper=1000>[4] x;
}
model {
  v ~ normal(0, 2);
  w ~ student_t(2, 0, 1);
  x ~ normal(0, exp(v / 2));
}
