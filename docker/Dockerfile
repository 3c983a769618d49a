# From the repository's root: docker build -f docker/Dockerfile -t hone .

ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY packages.txt .
RUN apt-get update \
 && awk '/^\[/ { on = $0 == "[build]"; next } on' packages.txt \
  | DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends dpkg-dev file
COPY . .
ARG CMAKE_OPTIONS
RUN --mount=type=cache,target=/root/.cache/ccache \
    cmake --preset default -DHONE_BUILD_TESTS=OFF -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
          ${CMAKE_OPTIONS} \
 && cmake --build build \
 && cpack --config build/CPackConfig.cmake -G DEB

FROM ${BASE}
COPY --from=build /src/dist/*.deb /dist/
# The user's number is fixed, so that a volume outlives the image. Where NVIDIA's container toolkit
# has not mounted the driver, the ICD loader passes over its entry.
RUN groupadd --gid 10001 hone \
 && useradd --uid 10001 --gid hone --home-dir /var/lib/hone --shell /usr/sbin/nologin hone \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      systemd-standalone-sysusers /dist/*.deb pocl-opencl-icd \
 && rm -rf /dist /var/lib/apt/lists/* /var/cache/apt/* \
 && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
 && install -d -o hone -g hone -m 0700 /var/lib/hone \
 && install -d -o hone -g hone /run/hone

ENV HONE_HOME=/var/lib/hone NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
WORKDIR /tmp
VOLUME /var/lib/hone
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s CMD ["hone", "status"]
CMD ["honed", "--config", "/etc/hone/honed.toml"]
