"""`python -m leads_jax` is the `leads-jax` command."""

import sys

from leads_jax.cli.main import main

sys.exit(main())
