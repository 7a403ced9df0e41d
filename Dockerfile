# Any Debian 12 image will do.
ARG BASE=debian:12-slim
ARG MICROMAMBA=mambaorg/micromamba:2

# Debian 12's GCC and CMake are too old. Each gets a folder, or GCC would link CMake's libraries.
FROM $MICROMAMBA AS toolchain
USER root
RUN micromamba create --quiet --yes --prefix /opt/gcc --channel conda-forge gxx_impl_linux-64=16 \
 && micromamba create --quiet --yes --prefix /opt/cmake --channel conda-forge cmake=4.4

FROM $BASE AS build
WORKDIR /src
COPY --from=toolchain /opt/gcc /opt/gcc
COPY --from=toolchain /opt/cmake /opt/cmake
# This GCC must be told to use Debian's C library and headers in place of its own.
ARG DEBIAN="--sysroot=/ -B/usr/lib/x86_64-linux-gnu -idirafter /usr/include/x86_64-linux-gnu"
ENV PATH=$PATH:/opt/cmake/bin \
    CC="/opt/gcc/bin/x86_64-conda-linux-gnu-gcc $DEBIAN" \
    CXX="/opt/gcc/bin/x86_64-conda-linux-gnu-g++ $DEBIAN"
# The libraries come before the source, so that their layer outlasts a change of it.
COPY scripts/setup.sh scripts/packages.txt scripts/
RUN bash -c 'source scripts/setup.sh && need_packages binutils libc6-dev $(<scripts/packages.txt)'
COPY . .
RUN cmake --preset release -DBUILD_TESTING=OFF -DSIXHOP_BENCHMARKS=OFF && scripts/package

FROM $BASE
COPY --from=build /src/build/package/*.deb /tmp/
# The package names the libraries that it needs. A fixed user id keeps a volume's files readable
# from one image to the next.
RUN groupadd --gid 6606 sixhop \
 && useradd --uid 6606 --gid 6606 --home-dir /var/lib/sixhop --shell /usr/sbin/nologin sixhop \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/*.deb \
 && apt-get clean \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/*

# The server makes the key at its first start, and the CLI in the container reads the same file.
ENV SIXHOP_DATA_DIR=/var/lib/sixhop/data \
    SIXHOP_API_KEY_FILE=/var/lib/sixhop/api-key \
    SIXHOP_LISTEN=0.0.0.0:6606
USER 6606:6606
VOLUME /var/lib/sixhop
EXPOSE 6606
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["sixhop", "--timeout", "3", "health"]
ENTRYPOINT ["sixhop-server"]
