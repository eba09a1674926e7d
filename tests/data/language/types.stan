// Constrained matrices, tuples, and transforms that add their own Jacobians.
functions {
  tuple(real, tuple(vector, int)) summary(vector x) {
    return (sum(x), (x - mean(x), rows(x)));
  }
  real combine(tuple(real, tuple(vector, real)) parts) {
    return parts.1 * parts.2.1[1] / parts.2.2;
  }
  real pair_lpdf(real y, tuple(real, real) shape) {
    return -square(y - shape.1) * shape.2;
  }
  real weighed(matrix x) {
    real total = 0;
    for (i in 1:rows(x))
      for (j in 1:cols(x))
        total += cos(1.3 * i + 0.4 * j * j) * x[i, j];
    return total;
  }
}
data {
  int which;
  tuple(int, array[2] tuple(real, vector[2])) given;
}
parameters {
  row_stochastic_matrix[2, 4] across;
  array[2] column_stochastic_matrix[3, 5] down;
  sum_to_zero_matrix[3, 4] centred;
  array[2] tuple(real<lower=0>, simplex[3], array[2] tuple(real<upper=1>, matrix[2, 2])) nested;
  vector<lower=[negative_infinity(), nested[1].1]', upper=[2, positive_infinity()]'>[2] edges;
  array[0] tuple(real, vector[2]) none;
  matrix<lower=0>[0, 3] empty;
  vector[3] free;
}
transformed parameters {
  tuple(real, vector[3]) bounded = (lower_upper_bound_jacobian(free[1], -1, nested[2].1), ordered_jacobian(free));
  vector[4] shares = simplex_jacobian(free);
  matrix[2, 2] covariance = cov_matrix_jacobian(free, 2);
  matrix[4, 2] columns = stochastic_column_jacobian(append_col(free, -2 * free));
}
model {
  if (which == 1) target += weighed(across) + weighed(down[1]) - 2 * weighed(down[2]) + weighed(centred);
  if (which == 2) target += edges[1] * edges[2] + bounded.1 * bounded.2[3] + shares[2] + weighed(covariance) + weighed(columns);
  if (which == 3) {
    real weight = 1;
    for (outer in nested) {
      for (element in outer.3) {
        weight += 0.5;
        target += weight * (element.1 * outer.1 + weighed(element.2) * outer.2[2]);
      }
    }
  }
  if (which == 4) {
    real total;
    tuple(vector[3], int) rest;
    (total, rest) = summary(free);
    target += total * rest.1[2] + rest.2 + combine(summary(shares)) + summary(free).2.1[3];
  }
  if (which == 5) {
    array[3] tuple(real, vector[2]) list = {given.2[1], (1, edges), given.2[given.1]};
    real a = free[1];
    real b = free[2];
    (a, b) = (b, a * b);
    list[1:2] = list[{2, 3}];
    list[3] = (a, 2 * edges);
    list[2].2[1] *= b;
    for (i in 1:3) list[i].1 ~ pair((list[i].2[1], i * list[i].2[2]));
  }
  if (which == 6) {
    array[40] tuple(real, real) many;
    for (i in 1:40) many[i] = (free[1] * i, sin(free[2] + i));
    for (i in 1:40) target += many[i].1 * many[41 - i].2;
    for (i in 1:12) {
      matrix[2, 2] factor = cholesky_decompose(add_diag(covariance, i));
      target += sum(mdivide_left_tri_low(factor, edges)) + mdivide_right_tri_low(edges', factor)[1];
    }
    target += sum(empty) + num_elements(empty' * empty) + determinant(empty * empty') + sum(matrix_exp(empty * empty'));
  }
}
