// The chance that a coin lands heads.
data {
  int<lower=0> N;
  array[N] int<lower=0, upper=1> heads;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  theta ~ beta(1, 1);
  heads ~ bernoulli(theta);
}
