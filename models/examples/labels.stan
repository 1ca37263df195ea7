// A normal mixture with an integer label for each observation. The means are ordered, so that the components
// cannot swap names.
data {
  int<lower=1> N;
  int<lower=2> K;
  vector[N] y;
}
transformed data {
  real centre = mean(y);
}
parameters {
  simplex[K] p;
  ordered[K] means;
  real<lower=0> sigma;
  array[N] int<lower=1, upper=K> z;
}
model {
  p ~ dirichlet(rep_vector(1, K));
  means ~ normal(centre, 10);
  sigma ~ normal(0, 10);
  z ~ categorical(p);
  y ~ normal(means[z], sigma);
}
