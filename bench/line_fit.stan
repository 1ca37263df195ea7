// A line through points with known error bars, and further scatter of unknown size.
data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
  vector<lower=0>[N] yerr;
}
parameters {
  real<lower=-10, upper=10> m;
  real<lower=-10, upper=10> b;
  real<lower=1e-5, upper=100> sigma;
}
model {
  target += -log(sigma);
  y ~ normal(m * x + b, sqrt(square(yerr) + square(sigma)));
}
