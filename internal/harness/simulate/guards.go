package main

import "context"

func proveGuards(context.Context, string) error { return nil }
func patchesWithout(string) ([]patch, error)    { return nil, nil }
