package store

// Owner is whom to ask about the job. It can be read even from a policy that a newer version stored.
func (p Policy) Owner() string {
	rules, _ := p.Rules()
	return rules.Owner
}
