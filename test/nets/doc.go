// Package nets tests whole peers on real pion, behind virtual NATs and on a virtual clock.
package nets
