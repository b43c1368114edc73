"""Every router that needs a signed-in operator."""

from stillopen.web.ops import (
    changes,
    companies,
    curation,
    employers,
    imports,
    keys,
    lists,
    repairs,
    routes,
    tasks,
)

ROUTERS = tuple(
    each.router
    for each in (
        routes,
        lists,
        curation,
        employers,
        companies,
        imports,
        repairs,
        keys,
        changes,
        tasks,
    )
)
