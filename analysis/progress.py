"""What long steps say while they run. The command line decides where it goes."""

import logging

log = logging.getLogger("workings")
