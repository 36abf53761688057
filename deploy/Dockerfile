# From the root of a clone:
#   with CUDA   docker build -f deploy/Dockerfile -t harken:gpu .
#   CPU only    the same, with --build-arg TORCH_INDEX=URL, the index of PyTorch's CPU builds
# The CUDA build carries its own libraries, so both start from plain Python.

FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/harken/bin:$PATH
WORKDIR /source

# By itself, so that a change to Harken does not fetch it again.
ARG TORCH_INDEX=""
COPY constraints.txt .
RUN python -m venv /opt/harken \
    && pip install -c constraints.txt ${TORCH_INDEX:+"--index-url=$TORCH_INDEX"} torch

COPY . .
RUN pip install -c constraints.txt ".[oidc,production,s3]"

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/cache/harken harken \
    && install -d -o harken -g harken -m 700 /var/lib/harken /var/cache/harken
COPY --from=build /opt/harken /opt/harken
ENV PATH=/opt/harken/bin:$PATH HARKEN_HOME=/var/lib/harken XDG_CACHE_HOME=/var/cache/harken
USER 10001:10001
VOLUME ["/var/lib/harken", "/var/cache/harken"]
EXPOSE 8000
ENTRYPOINT ["harken"]
CMD ["serve", "--host", "0.0.0.0"]
