// The example of this name, with its integer parameters summed out in the program.
data {
  int<lower=1> I;
  int<lower=1> J;
  int<lower=2> K;
  array[I, J] int<lower=1, upper=K> rating;
}
parameters {
  simplex[K] prevalence;
  array[J, K] simplex[K] response;
}
model {
  for (j in 1:J) {
    for (k in 1:K) response[j, k] ~ dirichlet(1 + 9 * one_hot_vector(K, k));
  }
  for (i in 1:I) {
    vector[K] terms = log(prevalence);
    for (j in 1:J) {
      for (k in 1:K) terms[k] += log(response[j, k, rating[i, j]]);
    }
    target += log_sum_exp(terms);
  }
}
