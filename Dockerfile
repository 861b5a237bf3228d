FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/belfry \
    -ldflags "-s -w -X github.com/belfry/belfry/internal/app/node.version=$VERSION" ./cmd/belfry

# Commands need /bin/sh, and tini reaps the processes that they leave behind.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 belfry \
    && useradd --uid 10001 --gid belfry --home-dir /var/lib/belfry --no-create-home --shell /usr/sbin/nologin belfry \
    && install -d -o belfry -g belfry /var/lib/belfry
COPY --from=build /out/belfry /usr/local/bin/belfry
COPY LICENSE static/assets/third-party/*.LICENSE /usr/share/doc/belfry/
# Kubernetes can tell that a user is not root only by its number.
USER 10001:10001
WORKDIR /var/lib/belfry
ENV BELFRY_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["tini", "--", "belfry"]
CMD ["serve"]
