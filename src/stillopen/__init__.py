"""A self-hosted jobs API that knows when a job is gone."""

from stillopen.api import check, check_async, check_each, check_each_async
from stillopen.model.checks import CheckResult, JobLink
from stillopen.model.errors import BadInputError, StillopenError
from stillopen.version import __version__

__all__ = [
    "BadInputError",
    "CheckResult",
    "JobLink",
    "StillopenError",
    "__version__",
    "check",
    "check_async",
    "check_each",
    "check_each_async",
]
