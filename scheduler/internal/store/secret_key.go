package store

// HasSecretKey reports whether the installation seals its secrets, whether or not this process has the key.
func (s *Session) HasSecretKey() (bool, error) {
	found, err := count(s.db.Table("belfry_installation").Where("key_check <> ''"))
	return found > 0, err
}
