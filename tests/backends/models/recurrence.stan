// Exponential smoothing: each row needs the one before it.
transformed data {
  int T = 40;
  vector[T] y;
  for (t in 1:T) y[t] = normal_rng(sin(t / 4.0), 0.4);
}
parameters {
  real<lower=0, upper=1> gain;
  real<lower=0> sigma;
  real start;
}
transformed parameters {
  vector[T] level;
  level[1] = start;
  for (t in 2:T) level[t] = level[t - 1] + gain * (y[t - 1] - level[t - 1]);
}
model {
  gain ~ beta(3, 3);
  sigma ~ lognormal(0, 0.5);
  start ~ std_normal();
  y ~ normal(level, sigma);
}
