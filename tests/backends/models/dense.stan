// A product with a data matrix that is wider than a warp.
transformed data {
  int N = 70;
  int K = 35;
  matrix[N, K] X;
  array[N] int y;
  for (n in 1:N) {
    for (k in 1:K) X[n, k] = normal_rng(0, 0.3);
    y[n] = bernoulli_logit_rng(X[n, 1] - X[n, 2]);
  }
}
parameters {
  vector[K] beta;
}
model {
  beta ~ std_normal();
  y ~ bernoulli_logit(X * beta);
}
