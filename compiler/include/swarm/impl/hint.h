// Where and how a task is to run.
#pragma once

#include <swarm.h>
#include <type_traits>

enum EnqFlags : uint32_t {
    NOFLAGS = SWARM_NOFLAGS,
    NOHINT = SWARM_NOHINT,
    SAMEHINT = SWARM_SAMEHINT,
    NOHASH = SWARM_NOHASH,
    PRODUCER = SWARM_PRODUCER,
    MAYSPEC = SWARM_MAYSPEC,
    CANTSPEC = SWARM_CANTSPEC,
    NONSERIALHINT = SWARM_NONSERIALHINT,
    PARENTDOMAIN = SWARM_PARENTDOMAIN,
    SAMETASK = SWARM_SAMETASK,
    SUBDOMAIN = SWARM_ABI_FLAG_SUBDOMAIN,
    SUPERDOMAIN = SWARM_ABI_FLAG_SUPERDOMAIN,
    NOTIMESTAMP SWARM_IMPL_NOT_MODELLED = SWARM_ABI_FLAG_NOTIMESTAMP,
    RUNONABORT SWARM_IMPL_NOT_MODELLED = SWARM_ABI_FLAG_RUNONABORT,
};

constexpr EnqFlags operator|(EnqFlags a, EnqFlags b) { return EnqFlags(uint32_t(a) | uint32_t(b)); }

namespace swarm {

using Timestamp = uint64_t;

struct Hint {
    uint64_t hint;
    EnqFlags flags;

    constexpr Hint(EnqFlags flags) : hint(0), flags(flags) {}

    // A template, so that `{i, NOHASH}` with a signed `i` is not a narrowing error.
    template <typename Integer,
              typename = std::enable_if_t<std::is_convertible<Integer, uint64_t>::value>>
    constexpr Hint(const Integer& hint, EnqFlags flags = NOFLAGS) : hint(hint), flags(flags) {}

    static uint64_t cacheLine(const volatile void* address) { return swarm_cache_line(address); }
};

} // namespace swarm
