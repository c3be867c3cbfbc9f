int rows(int n) {
  a();
  b();
  c();
  int t = n / 8;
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
