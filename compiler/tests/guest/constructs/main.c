// The cases in which every function returns.

#include "case.h"

void ordering(void), loops(void), coarsening(void), calls(void), lists(void), library(void);

NOINLINE Word defined_in_another_file(Word* place, int promoted, double also_promoted) {
    bump(place);
    return *place + promoted * also_promoted;
}

__attribute__((constructor)) static void before_main(void) {
    bump_all(a, N);
    printf("constructor %d\n", (int)a[9]);
}

__attribute__((destructor)) static void after_main(void) {
    bump_all(a, n);
    printf("destructor %d\n", (int)a[9]);
}

int main(int argc, char** argv) {
    choose_cases(argc, argv);
    ordering();
    loops();
    coarsening();
    calls();
    lists();
    library();
    return 7;
}
