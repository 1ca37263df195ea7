// Generated quantities with random numbers, one of which fails where mu < -0.5.
parameters {
  real mu;
  real<lower=0> rate;
}
transformed parameters {
  real mean_wait = 1 / rate;
}
model {
  mu ~ std_normal();
  rate ~ gamma(8, 2);
}
generated quantities {
  array[3] real y = normal_rng(rep_vector(mu, 3), 1);
  int count = poisson_rng(rate);
  real wait = gamma_rng(mu + 0.5, rate);
  int is_positive = mu > 0;
}
