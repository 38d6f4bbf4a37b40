# From the top of the checkout:  docker build -f deploy/Dockerfile -t mapek .
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
ARG TARGETARCH
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/mapek ./cmd/mapek
RUN mkdir /out/data

# This base has the public authorities and the time zones, and no shell or other program.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/mapek /usr/local/bin/mapek
COPY --from=build --chown=65532:65532 /out/data /var/lib/mapek
USER 65532:65532
VOLUME /var/lib/mapek
EXPOSE 8470
ENTRYPOINT ["/usr/local/bin/mapek"]
CMD ["run", "--data=/var/lib/mapek", "--listen=:8470"]
