void f(int a) {
  if (a) {
    go();
  }
}
