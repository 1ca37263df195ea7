// No parameters: each draw throws `points` darts at a square, and counts those inside a quarter circle.
// With pi.json, --chains 16 --draws 62500 throws 10^9 in all.
data {
  int<lower=1> points;
}
generated quantities {
  real estimate;
  {
    int inside = 0;
    for (i in 1:points) {
      inside += square(uniform_rng(0, 1)) + square(uniform_rng(0, 1)) < 1;
    }
    estimate = 4.0 * inside / points;
  }
}
