package node

import (
	"runtime/debug"
	"strings"
)

// version is set by the linker in release archives.
var version string

// Version is Belfry's own version, also when it is a dependency of the running program.
func Version() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/belfry/belfry" && strings.HasPrefix(module.Version, "v") {
				return module.Version
			}
		}
	}
	return "devel"
}
