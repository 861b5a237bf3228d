package docs_test

import (
	"testing"

	"go.opentelemetry.io/otel"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/internal/harness/tracetest"
)

func TestAProgramWithItsOwnProviderCanKeepVariablesThatBelfryRefuses(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", tracetest.StartCollector(t).URL)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	config := belfry.Config{BasePath: "/jobs", TracerProvider: otel.GetTracerProvider()}
	config.DataDir = testserver.Embedded(t).DataDir
	app, err := belfry.New(config)
	must(t, err)
	must(t, app.Close())
}
