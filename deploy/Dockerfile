# From the root of the clone: docker build -f deploy/Dockerfile -t signal .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/signal ./cmd/signal && mkdir /out/state

FROM scratch
COPY --from=build /out/signal /signal
COPY --from=build --chown=65532:65532 /out/state /state
USER 65532:65532
ENV DUNLIN_SECRET_FILE=/state/signal.secret
VOLUME /state
EXPOSE 3536
ENTRYPOINT ["/signal"]
