#error "swarmsim does not provide <swarm/cps.h>; use enqueueLambda and enqueue_all instead"
