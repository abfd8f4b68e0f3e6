# From the repository's root:
#   docker build --file deploy/Dockerfile --tag gqbe:0.3.0 .
#   docker build --file deploy/Dockerfile --target builder --tag gqbe-builder:0.3.0 .
FROM python:3.11-slim AS base
# Kernels compiled for the build machine's processor would be compiled again on any other.
ENV PATH=/opt/gqbe/bin:$PATH XDG_CACHE_HOME=/opt/gqbe/cache NUMBA_CPU_NAME=generic

FROM base AS installed
COPY . /source
RUN python -m venv /opt/gqbe && pip install --no-cache-dir "/source[tracing]"

# `gqbe build`, and Dask's scheduler and workers.
FROM installed AS builder
RUN pip install --no-cache-dir "/source[cluster,mysql,obo,postgresql]"
ENV XDG_CACHE_HOME=/tmp/cache
USER 10001:10001
CMD ["gqbe", "--help"]

# Warming up builds the sample graph, which stays in the cache. After that a server needs no build.
FROM installed AS trimmed
RUN python -m gqbe_app.serving.warm_up
RUN pip uninstall --yes duckdb pyarrow pyoxigraph python-calamine
RUN chmod -R a+rX /opt/gqbe

FROM base AS server
COPY --from=trimmed /opt/gqbe /opt/gqbe
USER 10001:10001
EXPOSE 50051
ENTRYPOINT ["gqbe"]
CMD ["--help"]
