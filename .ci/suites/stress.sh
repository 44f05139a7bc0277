#!/usr/bin/env bash
# A shorter run of the fault and kill tests. `npm run test:stress` by itself runs them at full length.
set -euo pipefail
TEA_STRESS_FAULTS=30 TEA_STRESS_KILLS=150 npm run test:stress
