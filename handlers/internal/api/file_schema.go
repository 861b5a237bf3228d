package api

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// jsonSchema is a JSON Schema, or a part of one.
type jsonSchema map[string]any

// fileSchema describes the YAML of export, import and apply. A job's fields come from scheduler.Definition.
// It is of draft 7, which is the latest that every editor knows.
func fileSchema() ([]byte, error) {
	file := objectOf(map[string]jsonSchema{
		"version":   {"enum": []int{1, 2}, "description": "Write 2. A file of version 1 keeps the defaults that it had."},
		"jobs":      arrayOf(jobSchema()),
		"calendars": arrayOf(calendarSchema()),
		"pools": arrayOf(objectOf(map[string]jsonSchema{
			"name":  {"type": "string"},
			"limit": {"type": "integer", "minimum": 1, "maximum": scheduler.PoolLimit, "description": "How many attempts of its jobs run at once."},
		}, "name", "limit")),
	}, "version")
	file["$schema"], file["title"] = "http://json-schema.org/draft-07/schema#", "Belfry jobs"
	file["patternProperties"] = jsonSchema{"^x-": jsonSchema{"description": "Anything, to hold anchors."}}
	encoded, err := json.MarshalIndent(file, "", "  ")
	return append(encoded, '\n'), err
}

func objectOf(properties map[string]jsonSchema, required ...string) jsonSchema {
	object := jsonSchema{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		object["required"] = required
	}
	return object
}

func arrayOf(item jsonSchema) jsonSchema { return jsonSchema{"type": "array", "items": item} }

func anyOf(choices ...jsonSchema) jsonSchema { return jsonSchema{"anyOf": choices} }

func oneOfWords[T ~string](words ...T) jsonSchema { return jsonSchema{"enum": words} }

func (s jsonSchema) described(description string) jsonSchema {
	if description != "" {
		s["description"] = description
	}
	return s
}

// durationSchema checks only that a number has a unit, which is what people forget.
func durationSchema() jsonSchema {
	return anyOf(jsonSchema{"type": "string", "pattern": `^0$|[^0-9. ]\s*$`}, jsonSchema{"const": 0})
}

func jobNameSchema() jsonSchema {
	text := jsonSchema{"type": "string"}
	return anyOf(text, objectOf(map[string]jsonSchema{"group": text, "name": text}, "name"))
}

func jobSchema() jsonSchema {
	properties := map[string]jsonSchema{
		"enabled":      {"type": "boolean", "description": "Apply sets the switch to this, but never lifts a person's pause. If left out, a new job is disabled and a stored one keeps its switch."},
		"secrets":      arrayOf(jsonSchema{"type": "string"}).described("The names of the params that hold secrets, which the file leaves out."),
		"renamed_from": jobNameSchema().described("The job's former name. Apply renames that job, which keeps its history."),
	}
	var required []string
	for _, field := range scheduler.Fields() {
		properties[field.Name] = schemaOfField(field.Struct, field.Name)
		if field.Required {
			required = append(required, field.Name)
		}
	}
	return objectOf(properties, required...)
}

// partsSchema describes a value that has parts, by the struct that describes it in the API.
func partsSchema[T any](path string, required ...string) jsonSchema {
	properties := map[string]jsonSchema{}
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		properties[name] = schemaOfField(field, path+"."+name)
	}
	return objectOf(properties, required...)
}

// wordingForFiles replaces the descriptions that are true only of the API.
var wordingForFiles = map[string]string{
	"params":        "The handler's params. Leave a secret out to keep the stored one, or give ${secret:NAME}.",
	"schedule.jobs": "For after: the upstream jobs, each as a name in the same group, as group/name, or by its group and name.",
	"fan_out.from":  "The upstream job whose result is a JSON array, by name or as group/name: a part for each element.",
}

func schemaOfField(field reflect.StructField, path string) jsonSchema {
	schema := narrowerSchema(path)
	if schema == nil {
		schema = schemaOfType(field.Type)
	}
	if example := field.Tag.Get("example"); example != "" {
		schema["examples"] = []string{example}
	}
	return schema.described(cmp.Or(wordingForFiles[path], field.Tag.Get("doc")))
}

// narrowerSchema is nil for a field whose type says all that there is to check.
func narrowerSchema(path string) jsonSchema {
	switch path {
	case "overlap":
		return oneOfWords(scheduler.Overlaps...)
	case "misfire":
		return oneOfWords(scheduler.Misfires...)
	case "backoff":
		return oneOfWords(scheduler.Fixed, scheduler.Exponential)
	case "max_retries":
		return jsonSchema{"type": "integer", "minimum": 0, "maximum": scheduler.RetryLimit}
	case "max_waiting":
		return jsonSchema{"type": "integer", "minimum": 1, "maximum": scheduler.WaitingLimit}
	case "schedule.kind":
		return oneOfWords(schedule.Cron, schedule.Rate, schedule.Delay, schedule.Once, schedule.Manual, schedule.After)
	case "schedule.dialect":
		return oneOfWords(schedule.Unix, schedule.Spring, schedule.Quartz)
	case "schedule.on_day_off":
		return oneOfWords(schedule.SkipDayOff, schedule.MoveToNext, schedule.MoveToPrevious)
	case "schedule.when":
		return oneOfWords(schedule.Succeeded, schedule.Failed, schedule.Finished)
	case "schedule.every", "schedule.initial_delay":
		return durationSchema()
	case "schedule.jobs":
		return anyOf(arrayOf(jobNameSchema()), jobNameSchema())
	}
	return nil
}

func schemaOfType(t reflect.Type) jsonSchema {
	switch t {
	case reflect.TypeFor[time.Duration]():
		return durationSchema()
	case reflect.TypeFor[schedule.Spec]():
		return partsSchema[Schedule]("schedule", "kind")
	case reflect.TypeFor[scheduler.FanOut]():
		return partsSchema[FanOutSetting]("fan_out")
	case reflect.TypeFor[params.Values]():
		return jsonSchema{"type": "object"}
	case reflect.TypeFor[scheduler.Labels]():
		return jsonSchema{"type": "object", "additionalProperties": jsonSchema{"type": []string{"string", "number", "boolean"}}}
	}
	// A field of any other kind gets an empty type, with which the schema does not compile in its test.
	return jsonSchema{"type": map[reflect.Kind]string{reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean", reflect.Slice: "array"}[t.Kind()]}
}

func calendarSchema() jsonSchema {
	date := func() jsonSchema { return jsonSchema{"type": "string", "pattern": `^\d{4}-\d\d-\d\d$`} }
	day := anyOf(date(), objectOf(map[string]jsonSchema{"date": date(), "name": {"type": "string"}}, "date"))
	return objectOf(map[string]jsonSchema{
		"name":               {"type": "string"},
		"working_week":       arrayOf(oneOfWords(calendar.Week...)).described("Monday to Friday by default."),
		"known_until":        date().described("The last date for which the lists are complete."),
		"days_off":           arrayOf(day),
		"extra_working_days": arrayOf(day),
	}, "name")
}
