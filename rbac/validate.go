package rbac

import (
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
)

// Limits on what people type, in characters.
const (
	MaxDescription = 512
	MinPassword    = 8
	MaxPassword    = 1024
)

// fold gives the form in which a name is looked up.
func fold(name string) string { return typed.Fold(strings.TrimSpace(name)) }

func checkPassword(wrong *problem.Fields, password string) {
	switch length := utf8.RuneCountInString(password); {
	case length < MinPassword:
		wrong.Add("password", "must be at least %d characters", MinPassword)
	case length > MaxPassword:
		wrong.Add("password", "must be at most %d characters", MaxPassword)
	}
}
