"""The script that a task's Python starts with. Its environment may not have dabwright installed."""

import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.abspath(os.path.join(__file__, *[os.pardir] * 4)))
    from dabwright.local.driver.main import main

    del sys.path[0]
    main()
