// The model whose draws and densities the stand-in gives.
parameters {
  vector[100] x;
}
model {
  target += -0.5 * dot_self(x);
}
