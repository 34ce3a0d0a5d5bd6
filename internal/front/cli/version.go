package cli

import "runtime/debug"

// Version is the module version that the go command stamped on this binary.
// For a build from a clone, that names the commit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
