// Sums longer than a warp, whose results feed every row.
transformed data {
  int K = 45;
  vector[K] y;
  for (k in 1:K) y[k] = normal_rng(0, 1);
}
parameters {
  vector[K] x;
}
model {
  x ~ std_normal();
  y ~ normal(x - mean(x), 1);
  4.5 ~ normal(log_sum_exp(x), 0.5);
  target += -0.01 * square(sum(x[1:33]));
}
