package tracing

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

// OpenTelemetry's SDK reads the variables too, but passes over a value that it cannot use. It would
// then send to localhost, in another protocol, or every span in place of a few.

// readEnvironment reports whether the variables switch tracing on, and what is wrong with them if they do.
func readEnvironment() (on bool, err error) {
	endpointName, endpoint := otlpVariable("ENDPOINT")
	exporters := strings.ToLower(variable("OTEL_TRACES_EXPORTER"))
	if endpoint == "" || exporters == "none" || strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") {
		return false, nil
	}
	return true, errors.Join(checkEndpoint(endpointName, endpoint), checkExporters(exporters), checkProtocol(), checkSampler())
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// otlpVariable prefers the variable for traces to the one for all signals.
func otlpVariable(setting string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_TRACES_" + setting
	if variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, variable(name)
}

// checkEndpoint does not quote the value, which may hold a credential.
func checkEndpoint(name, endpoint string) error {
	switch parsed, err := url.Parse(endpoint); {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return fmt.Errorf("%s: must be an http or https URL, such as http://collector:4318", name)
	case parsed.User != nil || parsed.RawQuery != "":
		return fmt.Errorf("%s: must have no user and no query, which would not be sent: put credentials in OTEL_EXPORTER_OTLP_HEADERS", name)
	}
	return nil
}

func checkExporters(list string) error {
	isOTLP := func(exporter string) bool { return strings.TrimSpace(exporter) == "otlp" }
	if list != "" && !slices.ContainsFunc(strings.Split(list, ","), isOTLP) {
		return fmt.Errorf("OTEL_TRACES_EXPORTER: %.40q is not supported: use otlp, or none for no traces", list)
	}
	return nil
}

func checkProtocol() error {
	name, protocol := otlpVariable("PROTOCOL")
	if protocol != "" && protocol != "http/protobuf" && protocol != "http/json" {
		return fmt.Errorf("%s: %.40q is not supported: use http/protobuf or http/json, with the collector's HTTP port, which is usually 4318", name, protocol)
	}
	return nil
}

var samplers = []string{"always_on", "always_off", "traceidratio", "parentbased_always_on", "parentbased_always_off", "parentbased_traceidratio"}

func checkSampler() error {
	sampler, argument := strings.ToLower(variable("OTEL_TRACES_SAMPLER")), variable("OTEL_TRACES_SAMPLER_ARG")
	if sampler != "" && !slices.Contains(samplers, sampler) {
		return fmt.Errorf("OTEL_TRACES_SAMPLER: %.40q is not supported: use one of %s", sampler, strings.Join(samplers, ", "))
	}
	if !strings.HasSuffix(sampler, "traceidratio") || argument == "" {
		return nil
	}
	if ratio, err := strconv.ParseFloat(argument, 64); err == nil && ratio >= 0 && ratio <= 1 {
		return nil
	}
	return fmt.Errorf("OTEL_TRACES_SAMPLER_ARG: %.40q must be a number from 0 to 1", argument)
}
