// Every constraint transform, each value weighted so that a wrong order shows.
functions {
  real weighted(vector v) {
    return dot_product(sin(v), linspaced_vector(size(v), 0.3, 1.7));
  }
}
parameters {
  real<lower=-1> lo;
  real<upper=2> up;
  real<lower=lo, upper=lo + 3> both;
  real<offset=1.5, multiplier=lo + 2> affine;
  vector<lower=[0, negative_infinity(), -2]', upper=[1, 4, positive_infinity()]'>[3] mixed;
  row_vector<multiplier=[1, 2]>[2] scaled;
  array[2] matrix<lower=0>[2, 3] matrices;
  array[2, 2] real<lower=0, upper=1> grid;
  ordered[3] few;
  ordered[9] many;
  positive_ordered[8] rising;
  simplex[1] trivial;
  simplex[9] chances;
  array[5] simplex[3] rows_of_chances;
  array[4] ordered[2] pairs;
  sum_to_zero_vector[8] centred;
  unit_vector[3] direction;
  cholesky_factor_corr[4] corr_factor;
  corr_matrix[4] correlation;
  cholesky_factor_cov[4, 2] tall_factor;
  cholesky_factor_cov[2] square_factor;
  array[2] cov_matrix[3] covariances;
  vector[0] nothing;
}
model {
  target += weighted([lo, up, both, affine, trivial[1]]') + weighted(mixed) + weighted(scaled');
  for (i in 1 : 2) {
    target += i * weighted(to_vector(matrices[i])) + i * weighted(to_vector(covariances[i]));
  }
  target += weighted(to_vector(to_array_1d(grid)));
  target += weighted(few) + weighted(many) + weighted(rising) + weighted(chances);
  for (i in 1 : 5) {
    target += i * weighted(rows_of_chances[i]);
  }
  for (i in 1 : 4) {
    target += i * weighted(pairs[i]);
  }
  target += weighted(centred) + weighted(direction) + sum(nothing);
  target += weighted(to_vector(corr_factor)) + weighted(to_vector(correlation));
  target += weighted(to_vector(tall_factor)) + weighted(to_vector(square_factor));
}
