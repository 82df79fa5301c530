/* The C library's <fenv.h>, with the calls that read or overwrite flags sent to the runtime.
 * Renaming them here, not in the linker, leaves libm's own calls free to speculate. Calls that
 * only add flags (feraiseexcept, feupdateenv) need no help. */

#ifndef SWARM_IMPL_PLAIN_FENV
#define SWARM_IMPL_PLAIN_FENV
#pragma redefine_extname feclearexcept __swarm_feclearexcept
#pragma redefine_extname fetestexcept __swarm_fetestexcept
#pragma redefine_extname fegetexceptflag __swarm_fegetexceptflag
#pragma redefine_extname fesetexceptflag __swarm_fesetexceptflag
#pragma redefine_extname fegetenv __swarm_fegetenv
#pragma redefine_extname feholdexcept __swarm_feholdexcept
#pragma redefine_extname fesetenv __swarm_fesetenv
#endif

#include_next <fenv.h>
