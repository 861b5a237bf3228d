package params

// JSONSchema describes the params in JSON Schema 2020-12, ready to be marshalled.
func (s *Schema) JSONSchema() map[string]any {
	if s.announced != nil {
		return s.announced.document
	}
	properties, required := map[string]any{}, []string{}
	for _, field := range s.Fields {
		properties[field.Name] = field.jsonSchema()
		if field.Required && field.Default == "" {
			required = append(required, field.Name)
		}
	}
	return map[string]any{
		"type":                 "object",
		"properties":           properties,
		"required":             required,
		"additionalProperties": false,
	}
}

func (f Field) jsonSchema() map[string]any {
	schema := map[string]any{"type": "string", "title": f.Label}
	if f.Help != "" {
		schema["description"] = f.Help
	}
	if f.Default != "" {
		value, _ := f.read(f.Default)
		schema["default"] = jsonValue(value)
	}
	text := map[string]any{"type": "string"}
	minKey, maxKey := "minLength", "maxLength"
	switch f.Type {
	case TypeBool:
		schema["type"] = "boolean"
	case TypeInteger, TypeNumber:
		schema["type"] = string(f.Type)
		minKey, maxKey = "minimum", "maximum"
	case TypeList:
		schema["type"], schema["items"] = "array", text
		minKey, maxKey = "minItems", "maxItems"
	case TypeMap:
		schema["type"], schema["additionalProperties"] = "object", text
		minKey, maxKey = "minProperties", "maxProperties"
	case TypeChoice:
		schema["enum"] = f.Options
	case TypeSecret:
		schema["writeOnly"] = true
	case TypeDuration: // JSON Schema's own "duration" format is ISO 8601, and has no bounds.
		schema["examples"] = []string{"90s", "5m"}
		return schema
	}
	for key, tag := range map[string]string{minKey: f.Min, maxKey: f.Max} {
		if tag != "" {
			bound, _ := f.bound(tag)
			schema[key] = jsonValue(bound)
		}
	}
	return schema
}
