// Annotator agreement
// Dawid and Skene's model: infers each item's true category and each rater's errors from ratings that disagree.

// The data are simulated, with prevalence = (0.5, 0.3, 0.2) and accuracies of 0.9, 0.8, 0.75, 0.85 and 0.6.
// Integer parameters extend Stan: Credence sums them out, and CmdStan will not run this.

data {
  int<lower=1> I;  // items
  int<lower=1> J;  // raters
  int<lower=2> K;  // categories
  array[I, J] int<lower=1, upper=K> rating;
}
parameters {
  simplex[K] prevalence;
  array[J, K] simplex[K] response;  // of each rater to each true category
  array[I] int<lower=1, upper=K> truth;
}
model {
  // Raters beat chance, which keeps the categories from swapping their names.
  for (j in 1:J) {
    for (k in 1:K) response[j, k] ~ dirichlet(1 + 9 * one_hot_vector(K, k));
  }

  truth ~ categorical(prevalence);
  for (i in 1:I) {
    for (j in 1:J) rating[i, j] ~ categorical(response[j, truth[i]]);
  }
}
