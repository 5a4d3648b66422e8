# The sandbox image: the packages, and the runner that `denybench image build` compiled.
ARG BASE
FROM ${BASE}
COPY runner /usr/libexec/denybench/runner
ENTRYPOINT ["/usr/libexec/denybench/runner"]
