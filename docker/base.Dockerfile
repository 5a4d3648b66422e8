# The packages. `denybench image build` passes a list from packages/ as PACKAGES.
ARG BASE=debian:13
FROM ${BASE}
# The builder's own containers take their labels from the image.
LABEL org.denybench.container=build
ARG PACKAGES
RUN set -f && apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${PACKAGES}
COPY configure.sh /configure.sh
RUN sh /configure.sh && rm /configure.sh
