# Untried as an image: see docs/operations.md for what was checked.
# From the repository's root: docker build -f deploy/Dockerfile -t stillopen .
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
# chompjs has no wheel for ARM Linux, so there it is compiled.
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
WORKDIR /source
COPY pyproject.toml README.md LICENSE requirements/dev.txt ./
COPY src src
RUN python -m venv /opt/stillopen \
 && /opt/stillopen/bin/pip install --no-cache-dir --constraint dev.txt ".[postgres,parquet,mcp]"

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data --shell /usr/sbin/nologin stillopen \
 && install -d -o stillopen -g stillopen -m 700 /data
COPY --from=build /opt/stillopen /opt/stillopen
# The container's own loopback is out of reach, so `docker run --publish` decides who gets in.
ENV PATH=/opt/stillopen/bin:$PATH STILLOPEN_HOST=0.0.0.0 STILLOPEN_PORT=8000
USER 10001:10001
# `stillopen.db` and `stillopen.toml` are looked for here.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
  CMD ["python", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', int(os.environ['STILLOPEN_PORT']), 8); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["stillopen"]
CMD ["run"]
