package params

// HasChecks reports whether the handler has rules that go by a node's own settings.
func (s *Schema) HasChecks() bool { return len(s.checks) > 0 }

// Refusal is what those rules say against values that are otherwise valid. It is nil for values that
// no node would accept.
func (s *Schema) Refusal(values Values) error {
	unchecked := *s
	unchecked.checks = nil
	params, err := unchecked.Decode(values)
	if err != nil {
		return nil
	}
	read, _ := s.readAll(values, nil)
	return s.exceptReferences(read, s.check(params))
}

func (s *Schema) check(params any) error {
	for _, check := range s.checks {
		if err := check(params); err != nil {
			return refusal(err)
		}
	}
	return nil
}
