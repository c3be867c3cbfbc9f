int rows(int n) {
  a();
  b();
  c();
<<<<<<< upstream
  int t = (n + 7) >> 3;
=======
  int t = (n + 7) / 8u;
>>>>>>> fix 2 (f)
  d();
  e();
  f();
}
int cols(int n) {
  a();
  b();
  c();
  int t = n / TILE;
  d();
  e();
  f();
}
