import sys

from stillopen.cli.main import main

sys.exit(main())
