// Package interop tests Dunlin against other people's programs: the published
// matchbox crates, and a browser. Its tests have the build tag interop, and the
// script named run builds what they need.
package interop
