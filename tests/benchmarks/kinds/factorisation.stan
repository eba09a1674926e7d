// Ratings as products of users' and items' factors, with Student t errors.
data {
  int N;
  int U;
  int I;
  int K;
  array[N] int user;
  array[N] int item;
  vector[N] y;
}
parameters {
  array[U] vector[K] u;
  array[I] vector[K] v;
  vector[2] theta;
}
model {
  vector[N] mu;
  for (n in 1:N) mu[n] = dot_product(u[user[n]], v[item[n]]);
  for (i in 1:U) target += std_normal_lpdf(u[i]);
  for (i in 1:I) target += std_normal_lpdf(v[i]);
  target += student_t_lpdf(y | 2 + exp(theta[1]), mu, exp(theta[2]));
}
