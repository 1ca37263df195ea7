// Rows that take different sides of a branch, one of which is NaN where it is not taken, and a rejection.
transformed data {
  int N = 40;
  vector[N] y;
  for (n in 1:N) y[n] = normal_rng(0.3, 1.5);
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  if (mu < -0.9) reject("mu is ", mu);
  mu ~ std_normal();
  sigma ~ lognormal(0, 0.5);
  for (n in 1:N) {
    real z = (y[n] - mu) / sigma;
    if (z > 1) {
      target += -0.5 - log(z) - square(z - 1) - log(sigma);
    } else {
      target += -0.5 * square(z) - log(sigma);
    }
  }
}
