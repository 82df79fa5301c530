// What a program's calls to read or overwrite floating-point flags become (see include/fenv.h).
// Each task starts with clear flags, so these first collect the flags of all earlier tasks.

#define SWARM_IMPL_PLAIN_FENV
#include <fenv.h>
#include <swarm.h>

static void take_flags(void) { SWARM_IMPL_SERVICE(TakeFloatFlags, 0, 0); }

int __swarm_feclearexcept(int exceptions) {
    take_flags();
    return feclearexcept(exceptions);
}

int __swarm_fetestexcept(int exceptions) {
    take_flags();
    return fetestexcept(exceptions);
}

int __swarm_fegetexceptflag(fexcept_t* flags, int exceptions) {
    take_flags();
    return fegetexceptflag(flags, exceptions);
}

int __swarm_fesetexceptflag(const fexcept_t* flags, int exceptions) {
    take_flags();
    return fesetexceptflag(flags, exceptions);
}

int __swarm_fegetenv(fenv_t* environment) {
    take_flags();
    return fegetenv(environment);
}

int __swarm_feholdexcept(fenv_t* environment) {
    take_flags();
    return feholdexcept(environment);
}

int __swarm_fesetenv(const fenv_t* environment) {
    take_flags();
    return fesetenv(environment);
}
