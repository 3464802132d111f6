import sys

from langevin_bench.cli import main

sys.exit(main())
