/* The offload takes a pass's steps to the GPU and back. The top of offload.c explains how. */
#pragma once

#include "engine/run/run.h"

/* Runs every step of the pass, with the GPU if the context's back end calls for it. */
lp_status lp_run_steps(lp_runner *run, const lp_pass *pass, lp_error *err);
