import sys

from nlewrap.cli import main

sys.exit(main())
