# A Debian 12 with what .ci/run does not install itself. The build workflow runs the checks in it.
FROM rust:1.95.0-bookworm
COPY --from=mambaorg/micromamba:2.3.2 /bin/micromamba /usr/local/bin/
RUN apt-get update -q && apt-get install -qy --no-install-recommends npm \
    && rustup component add clippy rustfmt
WORKDIR /checkout
CMD ["sh", "-c", "git config --global --add safe.directory /checkout && .ci/run"]
