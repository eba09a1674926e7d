// Neal's funnel, beside a level with bounds.
parameters {
  real v;
  real m;
  vector<lower=-100>[2] a;
  vector[4] x;
}
model {
  v ~ normal(0, 2);
  m ~ std_normal();
  a ~ normal(m, 1);
  x ~ normal(0, exp(v / 2));
}
