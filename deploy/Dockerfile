# From the repository's root: docker build -f deploy/Dockerfile -t memwarden:0.2.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml README.md ./
COPY gateway gateway
COPY memwarden memwarden
RUN python -m venv /opt/memwarden && /opt/memwarden/bin/pip install --no-cache-dir ".[otel]"

FROM python:3.11-slim-bookworm
# redis-server is for the embedded index, which is used only when MEMWARDEN_REDIS is not set.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin memwarden \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/memwarden
COPY --from=build /opt/memwarden /opt/memwarden
ENV PATH=/opt/memwarden/bin:$PATH
ENV MEMWARDEN_DATA_DIR=/var/lib/memwarden
ENV MEMWARDEN_LISTEN=0.0.0.0:8080
ENV MEMWARDEN_ADMIN_LISTEN=0.0.0.0:9090
USER 10001:10001
VOLUME /var/lib/memwarden
EXPOSE 8080 9090
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:9090'); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["memwarden"]
CMD ["serve"]
