# benchvet itself. From the repository's root:
#
#   docker build -f containers/Dockerfile -t benchvet .
#   docker run --rm -u "$(id -u)" -v "$PWD:/work" benchvet audit logs/ --out report
#
# To build offline, put the wheels of its dependencies and of hatchling in dist/, and add
# --build-arg PIP_NO_INDEX=1.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
ARG PIP_NO_INDEX=0
COPY . /source
RUN python3 -m venv /opt/benchvet \
    && /opt/benchvet/bin/pip install --no-cache-dir --find-links /source/dist /source

FROM ${BASE}
COPY --from=build /opt/benchvet /opt/benchvet
ENV PATH=/opt/benchvet/bin:$PATH HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
USER 65534
WORKDIR /work
ENTRYPOINT ["benchvet"]
