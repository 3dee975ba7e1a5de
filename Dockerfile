# snaffle, with git and bubblewrap. Build on it to add the tools that your tasks need.
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
# `npm ci` builds, and the prune leaves only the packages that have binaries of their own.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# Debian drops a version from its archive with each security fix, so a pinned one would soon not install.
# hadolint ignore=DL3008
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git openssh-client tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /home/node/.snaffle /workspace \
  && ln -s /opt/snaffle/bin/snaffle.js /usr/local/bin/snaffle
COPY --from=build /source/package.json /opt/snaffle/
COPY --from=build /source/bin /opt/snaffle/bin
COPY --from=build /source/node_modules /opt/snaffle/node_modules

# The image's `node` user. As a number, it satisfies Kubernetes' runAsNonRoot too.
USER 1000:1000
WORKDIR /workspace
# tini reaps what sandboxes leave behind, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "snaffle"]
CMD ["--help"]
