# From the root of the repository: docker build -f examples/deploy/Dockerfile -t gridpath .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/gridpath /usr/local/bin/gridpath
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
# Other machines can reach this address, so the server starts only with TLS and a check of its
# callers. Mount those files, and name them by flags or variables:
#   docker run -p 50051:50051 -v "$PWD/secrets:/secrets:ro" gridpath serve \
#       --tls-cert /secrets/server.pem --tls-key /secrets/server.key --token-file /secrets/tokens
ENV GRIDPATH_LISTEN=0.0.0.0:50051
EXPOSE 50051
ENTRYPOINT ["/usr/local/bin/gridpath"]
CMD ["serve"]
