parameters { real mu; real<lower=0> sigma; }
model { mu ~ normal(3, 1); sigma ~ lognormal(0, 0.2); }
generated quantities {
  complex_vector[2] z = [to_complex(1, 2), to_complex(3, 4)]';
  array[2] tuple(real, vector[2]) pairs = {(10.5, [11.5, 12.5]'), (20.5, [21.5, 22.5]')};
}
