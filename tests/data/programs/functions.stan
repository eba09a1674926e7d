// The library's functions, each result weighted so that a wrong order shows.
functions {
  real w(vector v) {
    return dot_product(sin(v), linspaced_vector(size(v), 0.3, 1.7));
  }
  real w(row_vector v) {
    return w(v');
  }
  real w(matrix m) {
    return w(to_vector(m)) * rows(m);
  }
  real w(array[] real a) {
    return w(to_vector(a));
  }
}
transformed data {
  matrix[9, 3] X = to_matrix(cos(linspaced_vector(27, 0, 11)), 9, 3);
}
parameters {
  real a;
  real<lower=0> p;
  real<lower=0, upper=1> f;
  vector[3] u;
  vector[9] v;
  row_vector[3] r;
  matrix[3, 3] M;
  matrix[2, 3] B;
}
model {
  matrix[3, 3] S = add_diag(tcrossprod(M), 1);
  array[3] real t = to_array_1d(u);
  target += w([exp(a), expm1(a), log(p), log1p(p), log1m(f), log2(p), log10(p), exp2(a), sqrt(p), cbrt(a)]);
  target += w([square(a), inv(p), inv_sqrt(p), inv_square(p), abs(a), logit(f), inv_logit(a), inv_cloglog(a)]);
  target += w([log_inv_logit(a), log1m_inv_logit(a), log1p_exp(a), log1m_exp(-p), log_diff_exp(a + p, a)]);
  target += w([sin(a), cos(a), tan(f), asin(f), acos(f), atan(a), sinh(a), cosh(a), tanh(a), asinh(a)]);
  target += w([acosh(1 + p), atanh(f), erf(a), erfc(a), Phi(a), Phi_approx(a), inv_Phi(f), tgamma(p)]);
  target += w([lgamma(p), digamma(p), lbeta(p, f), lchoose(p + 3, f), atan2(a, p), hypot(a, p), fmod(7 * p, f)]);
  target += w([fmax(a, f), fmin(a, f), fdim(f, a), fma(a, p, f), lmultiply(a, p), log_mix(f, a, p), step(a)]);
  target += w([floor(5 * a), ceil(5 * a), round(5 * a), trunc(5 * a), pi(), e(), sqrt2(), log10()]);
  target += w([p ^ a, a ^ 2, a ^ 3, p ^ 0.5, p ^ -1, a ^ -2, 2 ^ a, -a ^ 2, 7 %/% 2, -7 %/% 2, -7 % 3, 7 / 2.0]);
  target += w([sum(v), prod(v), mean(v), sd(v), variance(u), min(v), max(v), max(u), log_sum_exp(v), log_sum_exp(u)]);
  target += w([dot_self(v), norm1(v), norm2(v), distance(u, r), squared_distance(u, r'), dot_product(t, t), trace(M)]);
  target += w(softmax(v)) + w(log_softmax(u)) + w(cumulative_sum(v)) + w(cumulative_sum(t)) + w(reverse(v));
  target += w(sort_asc(v)) + w(sort_desc(u)) + w(v[sort_indices_asc(u)]) + w(exp(u) .^ u) + w(pow(p, u));
  target += w(X * u) + w(v' * X) + w(u * r) + r * u + w(B * M) + w(B * u) + w(r * B') + w(X * M);
  target += w(u .* u ./ exp(u)) + w(1 ./ exp(u)) + w(M / p) + w(a - M) + w(-r);
  target += w(crossprod(B)) + w(multiply_lower_tri_self_transpose(M)) + w(quad_form(S, B')) + quad_form(M, u);
  target += w(diag_pre_multiply(u, M)) + w(diag_post_multiply(B, r)) + w(quad_form_diag(M, u));
  target += w(rows_dot_self(B)) + w(columns_dot_self(B)) + w(rows_dot_product(X, rep_matrix(r, 9)));
  target += w(columns_dot_product(M, S)) + w(diagonal(B)) + w(diag_matrix(u)) + w(add_diag(M, r));
  target += w(cholesky_decompose(S)) + w(inverse_spd(S)) + log_determinant_spd(S) + w(mdivide_left_spd(S, u));
  target += w(mdivide_left_tri_low(S, B')) + w(chol2inv(cholesky_decompose(S)));
  target += w(gp_exp_quad_cov(t, p, f)) + w(gp_exp_quad_cov({u, r'}, {u, -u, 2 * u}, p, f + 1));
  target += w(head(v, 2)) + w(tail(v, 3)) + w(segment(v, 2, 4)) + w(row(B, 2)) + w(col(B, 3));
  target += w(block(M, 2, 1, 2, 3)) + w(sub_col(M, 2, 3, 2)) + w(sub_row(M, 3, 1, 2));
  target += w(append_row(u, a)) + w(append_row(B, r)) + w(append_col(M, u)) + w(append_col(a, r)) + w(append_col(u, u));
  target += w(append_array(t, {a, p})) + w(to_matrix(B, 3, 2)) + w(to_matrix(v, 3, 3, 0)) + w(to_matrix(to_array_2d(B)));
  target += w(rep_matrix(u, 2)) + w(rep_matrix(a, 2, 3)) + w(rep_array(u, 2)[2]) + w(to_row_vector(B));
  target += w(M[{3, 1}, 2 : ]) + w(M[ : 2, 3]) + w(M[2][{1, 1, 3}]) + w(v[2 : 7][{5, 1}]) + sum(v[3 : 2]);
  target += a * (size(B) + 2 * size(t) + 3 * num_elements(M) + 5 * cols(r) + 7 * dims(u)[2] + 11 * dims(B)[1]);
}
