// Crossed effects: many rows add to the adjoint of one parameter.
transformed data {
  int N = 70;
  array[N] int<lower=1, upper=5> site;
  array[N] int<lower=1, upper=3> season;
  array[N] int count;
  for (n in 1:N) {
    site[n] = 1 + (n * n + n %/% 4) % 5;
    season[n] = 1 + n % 3;
    count[n] = poisson_rng(exp(0.2 * site[n] - 0.3 * season[n]));
  }
}
parameters {
  vector[5] site_effect;
  vector[3] season_effect;
}
model {
  site_effect ~ normal(0, 0.5);
  season_effect ~ normal(0, 0.3);
  count ~ poisson_log(site_effect[site] + season_effect[season]);
}
