// Each value of `which` adds one result to the target, with a different weight on each element.
functions {
  matrix varied(vector p, int rows, int columns) {
    matrix[rows, columns] x;
    for (i in 1:rows)
      for (j in 1:columns)
        x[i, j] = sin(p[1] * i + p[2] * j + (0.7 + 0.01 * p[3]) * (i * i * j % 1009)) / sqrt(rows);
    return x;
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
  int n;
}
transformed data {
  array[n] real grid = linspaced_array(n, 0, (n - 1) / 4.0);
  matrix[n, n] sparse = rep_matrix(0, n, n);
  for (i in 2:n)
    for (j in 1:n)
      if (i == 2 || (i + 2 * j) % 5 == 0) sparse[i, j] = cos(i + 3 * j);
}
parameters {
  vector[3] p;
}
model {
  vector[3] q = exp(p);
  matrix[n, n] G = add_diag(4 * varied(p, n, n), 0.5);
  matrix[n, n] A = add_diag(G / 4, 2);
  matrix[n, n] S = tcrossprod(A);
  matrix[n, 2] R = varied(reverse(p), n, 2);
  matrix[2, n] wide = R';
  vector[n] v = varied(p + 1, n, 1)[:, 1];
  array[n] vector[2] points;
  for (i in 1:n) points[i] = R[i]';
  if (which == 1) target += weighed(to_matrix(A * R));
  if (which == 2) target += weighed(to_matrix(A * v));
  if (which == 3) target += weighed(to_matrix(v' * A));
  if (which == 4) target += weighed(to_matrix(R' * R * R'));
  if (which == 5) target += weighed(to_matrix(tcrossprod(R)));
  if (which == 6) target += weighed(to_matrix(multiply_lower_tri_self_transpose(A)));
  if (which == 7) target += weighed(to_matrix(cholesky_decompose(S)));
  if (which == 8) target += weighed(to_matrix(mdivide_left_tri_low(A, v)));
  if (which == 9) target += weighed(to_matrix(mdivide_left_tri_low(A, R)));
  if (which == 10) target += weighed(to_matrix(mdivide_right_tri_low(R', A)));
  if (which == 11) target += weighed(to_matrix(mdivide_right_tri_low(v', A)));
  if (which == 12) target += weighed(to_matrix(mdivide_left_spd(S, R)));
  if (which == 13) target += weighed(to_matrix(mdivide_right_spd(v', S)));
  if (which == 14) target += weighed(to_matrix(G \ v));
  if (which == 15) target += weighed(to_matrix(G \ R));
  if (which == 16) target += weighed(to_matrix(R' / G));
  if (which == 17) target += weighed(to_matrix(v' / G));
  if (which == 18) target += weighed(to_matrix(inverse(G)));
  if (which == 19) target += weighed(to_matrix(inverse_spd(S)));
  if (which == 20) target += weighed(to_matrix(chol2inv(cholesky_decompose(S))));
  if (which == 21) target += weighed(to_matrix([determinant(G / 2), log_determinant(G), log_determinant_spd(S)]));
  if (which == 22) target += weighed(to_matrix(eigenvectors_sym(S) * diag_matrix(eigenvalues_sym(S))));
  if (which == 23) target += weighed(to_matrix(eigendecompose_sym(S).1));
  if (which == 24) target += weighed(to_matrix(append_row(append_row(svd_U(R), singular_values(R)'), svd_V(R))));
  if (which == 25) target += weighed(to_matrix(append_row(svd(R').1, svd(R').3)));
  if (which == 26) target += weighed(to_matrix(svd_V(G)));
  if (which == 27) target += weighed(to_matrix(append_row(qr_thin_Q(R), qr_thin_R(R))));
  if (which == 28) target += weighed(to_matrix(append_col(qr_Q(R), qr_R(R))));
  if (which == 29) target += weighed(to_matrix(append_col(qr(R').1, qr_thin(R').2)));
  if (which == 30) target += weighed(to_matrix(append_row(generalized_inverse(R), generalized_inverse(wide)')));
  if (which == 31) target += weighed(to_matrix(generalized_inverse(G)));
  if (which == 32) target += weighed(to_matrix(matrix_exp(G - 2 * A)));
  if (which == 33) target += weighed(to_matrix(matrix_exp_multiply(G / 20, R) + scale_matrix_exp_multiply(p[3], G, R)));
  if (which == 34) target += weighed(to_matrix(matrix_power(G / 2, 5) + matrix_power(G, 0)));
  if (which == 35) target += weighed(to_matrix(append_row(quad_form_sym(S, R), symmetrize_from_lower_tri(R' * G * R))));
  if (which == 36) target += weighed(to_matrix([trace_quad_form(G, R), trace_gen_quad_form(R' * G * R, A, R), trace_dot(R, R' * G), quad_form_sym(S, v)]));
  if (which == 37) target += weighed(to_matrix(gp_exp_quad_cov(grid, q[1], q[2]) + gp_exp_quad_cov(points, q[1], {q[2], q[3]})));
  if (which == 38) target += weighed(to_matrix(gp_exp_quad_cov(to_array_1d(v), grid, q[1], q[2])));
  if (which == 39) target += weighed(to_matrix(gp_exponential_cov(grid, q[1], q[2]) + gp_exponential_cov(points, q[1], {q[2], q[3]})));
  if (which == 40) target += weighed(to_matrix(gp_matern32_cov(points, q[1], q[2]) + gp_matern32_cov(grid, to_array_1d(v), q[1], q[2])));
  if (which == 41) target += weighed(to_matrix(gp_matern52_cov(grid, q[1], q[2]) + gp_matern52_cov(points, q[1], {q[2], q[3]})));
  if (which == 42) target += weighed(to_matrix(gp_periodic_cov(grid, q[1], q[2], q[3]) + gp_periodic_cov(points, q[1], q[2], q[3])));
  if (which == 43) target += weighed(to_matrix(gp_dot_prod_cov(points, q[1]) + gp_dot_prod_cov(grid, to_array_1d(v), q[1])));
  if (which == 44) target += weighed(to_matrix(csr_matrix_times_vector(n, n, p[1] * csr_extract_w(sparse), csr_extract_v(sparse), csr_extract_u(sparse), v)));
  if (which == 45) target += weighed(to_matrix(csr_to_dense_matrix(n, n, p[2] * csr_extract(sparse).1, csr_extract(sparse).2, csr_extract(sparse).3)));
  if (which == 46) target += weighed(to_matrix([log_mix(softmax(v), R[:, 1]), log_mix(softmax(p[1:2]), points), log_inv_logit_diff(p[1] + 3, p[2]), ldexp(p[3], 3)]));
  if (which == 47) target += weighed(to_matrix(p[1] * to_vector(append_array(quantile(sparse[2], {0, 0.3, 0.9, 1}), {quantile(grid, 0.45), rank(v, 2)}))));
  if (which == 48) target += weighed(to_matrix(p[1] * to_vector(append_array(linspaced_int_array(n, 2, 9), linspaced_int_array(5, -3, n)))));
  if (which == 49) target += weighed(to_matrix(one_hot_vector(n, 2) .* v + uniform_simplex(n) * logical_and(n, 2) + logical_or(0, n > 3) * v + p[1] / exp(v)));
  if (which == 50) target += weighed(to_matrix(append_row(lower_bound_constrain(v, p[1]), upper_bound_unconstrain(v, v + q[1]))));
  if (which == 51) target += weighed(to_matrix(lower_upper_bound_unconstrain(offset_multiplier_constrain(R, p[1], q[2]), -9 - q[1], 9.5)));
  if (which == 52) target += weighed(to_matrix(append_row(simplex_constrain(v), simplex_unconstrain(softmax(v)))));
  if (which == 53) target += weighed(to_matrix(append_row(ordered_unconstrain(positive_ordered_constrain(v)), unit_vector_constrain({v, 2 * v + 1})[2])));
  if (which == 54) target += weighed(to_matrix(append_row(sum_to_zero_constrain(v), sum_to_zero_unconstrain(v - mean(v)))));
  if (which == 55) target += weighed(to_matrix(sum_to_zero_constrain(R)));
  if (which == 56) target += weighed(to_matrix(sum_to_zero_unconstrain(2 * sum_to_zero_constrain(R))));
  if (which == 57) target += weighed(to_matrix(stochastic_row_unconstrain(stochastic_row_constrain(R)[:, {3, 1, 2}])));
  if (which == 58) target += weighed(to_matrix(stochastic_column_unconstrain(stochastic_column_constrain(R')[{3, 1, 2}])));
  if (which == 59) target += weighed(to_matrix(cholesky_factor_corr_unconstrain(cholesky_decompose(corr_matrix_constrain(p, 3)))));
  if (which == 60) target += weighed(to_matrix(corr_matrix_unconstrain(tcrossprod(cholesky_factor_corr_constrain(p, 3)))));
  if (which == 61) target += weighed(to_matrix(cov_matrix_unconstrain(tcrossprod(cholesky_factor_cov_constrain(p, 2, 2)))));
  if (which == 62) target += weighed(to_matrix(cholesky_factor_cov_unconstrain(cholesky_decompose(cov_matrix_constrain(p, 2)))));
}
