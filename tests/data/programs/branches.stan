// Decisions that depend on parameters.
parameters {
  real a;
  vector[10] v;
}
model {
  real location = a > 0 ? a : 0;
  real left = 3 * abs(a) + 0.1;
  2 ~ normal(location, 1);
  if (a > 100) reject("a is ", a);
  for (n in 1 : 10) {
    if (v[n] < a) target += square(v[n]); else target += log1p(v[n] - a);
  }
  while (left > 0.2) {
    target += left * v[1 + (left > 1)];
    left /= 2;
  }
}
