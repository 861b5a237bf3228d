// Package faulttest holds the fault suite: real processes on a real database and Redis, put through
// kills, freezes and outages, and judged by a witness outside Belfry that their jobs call.
//
// It needs the build tag "integration". "make test" runs it with short leases, and "make soak" runs
// a long random mix at the default settings.
package faulttest
