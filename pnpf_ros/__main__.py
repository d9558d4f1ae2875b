"""`python -m pnpf_ros` is the `pnpf` command."""

import sys

from pnpf_ros.cli.main import main

sys.exit(main())
