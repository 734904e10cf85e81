"""Starts trajviz from a checkout, and first installs what it needs if this Python lacks it."""

import sys
from importlib.util import find_spec

if __name__ == "__main__":
    if find_spec("trajviz_engine") is None:
        import bootstrap

        sys.exit(bootstrap.run("", "-m", "trajviz", *sys.argv[1:]))
    from trajviz.cli import main

    sys.exit(main())
