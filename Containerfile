# The image for --as-job. See docs/jobs.md.
ARG BASE_IMAGE=docker.io/library/node:22-slim

FROM ${BASE_IMAGE} AS build
USER 0
WORKDIR /src
COPY . .
# Packing installs the build's tools, and builds.
RUN npm pack --pack-destination /src \
 && npm install --global --prefix /opt/oc-windows --ignore-scripts --offline ./oc-windows-*.tgz

FROM ${BASE_IMAGE}
COPY --from=build /opt/oc-windows /opt/oc-windows
ENV PATH=/opt/oc-windows/bin:${PATH}
# A number, so that the kubelet can see that it is not root. OpenShift puts its own in its place.
USER 65532
ENTRYPOINT ["oc-windows"]
