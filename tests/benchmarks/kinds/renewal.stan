// An epidemic's renewal equation, with a random walk for the reproduction number.
data {
  int T;
  int G;
  vector[G] weights;
  array[T] int cases;
}
parameters {
  vector[T] z;
  vector[2] theta;
}
model {
  vector[T] R = exp(0.02 * cumulative_sum(z));
  vector[G + T] infections;
  infections[1:G] = rep_vector(100 * exp(theta[1]), G);
  for (t in 1:T) infections[G + t] = R[t] * dot_product(weights, infections[t:G + t - 1]);
  target += std_normal_lpdf(z);
  target += neg_binomial_2_lpmf(cases | infections[G + 1:], 10 * exp(theta[2]));
}
