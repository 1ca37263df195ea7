// Crop yield by rainfall, with a partially pooled level for each farm.
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> farm;
  vector[N] rain;
  vector[N] yield;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
  real slope;
  real<lower=0> sigma;
}
transformed parameters {
  vector[J] level = mu + tau * z;
}
model {
  mu ~ normal(5, 3);
  tau ~ normal(0, 0.5);
  z ~ std_normal();
  slope ~ normal(0, 2);
  sigma ~ exponential(1);
  yield ~ normal(level[farm] + slope * rain, sigma);
}
generated quantities {
  real new_farm = normal_rng(mu, tau);
  int first_beats_second = level[1] > level[2];
}
