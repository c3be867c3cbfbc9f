void first() {
  step0();

  step1();
}

void last() {}
