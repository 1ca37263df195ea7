// Noisy estimates of related effects, non-centred. So small that fixed costs are most of the work.
data {
  int<lower=1> J;
  vector[J] estimate;
  vector<lower=0>[J] standard_error;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  z ~ std_normal();
  estimate ~ normal(mu + tau * z, standard_error);
}
