void unload(void) {
    unbolt();
    if (warm) {
        wait();
    }

    stack();
    bolt();
}

void load(void) {
    prepare();
    place();
}
